#include "support/workload.h"

#include <iostream>
#include <vector>

#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {

Workload::Workload(std::uint64_t seed, WorkloadShape shape) : random_(seed), shape_(shape) {
  set_test_time(kFirstTestTime);
}

void Workload::attach(Db& db, bool wal) {
  detach();
  const Snapshot snapshot = db.snapshot();
  Model found = read_model(snapshot);
  history_.require_prefix(found);
  for (const auto& [name, records] : found.trees) {
    handles_[name] = name.empty() ? Tree{} : must(db.create_tree(name, appending_tree()));
  }
  history_.restart(found);
  model_ = std::move(found);
  db_ = &db;
  wal_ = wal;
}

void Workload::detach() {
  readers_.clear();
  handles_.clear();
  db_ = nullptr;
}

void Workload::close() {
  // Half the time, the store closes under its readers.
  if (random_.one_in(2)) readers_.clear();
  must(db_->close());
  history_.mark_durable();
  detach();
}

void Workload::step() {
  struct Operation {
    std::string_view name;
    void (Workload::*run)();
    std::uint64_t weight;
  };
  static const std::vector<Operation> kOperations{
      {"change_one", &Workload::change_one, 300},
      {"change_batch", &Workload::change_batch, 120},
      {"put_large_value", &Workload::put_large_value, 15},
      {"change_many", &Workload::change_many, 50},
      {"remove_neighbours", &Workload::remove_neighbours, 12},
      {"work_off_a_queue", &Workload::work_off_a_queue, 12},
      {"remove_range", &Workload::remove_range, 12},
      {"merge_many", &Workload::merge_many, 15},
      {"write_a_large_batch", &Workload::write_a_large_batch, 2},
      {"pass_time", &Workload::pass_time, 40},
      {"create_tree", &Workload::create_tree, 8},
      {"drop_tree", &Workload::drop_tree, 4},
      {"bulk_load", &Workload::bulk_load, 10},
      {"transact", &Workload::transact, 25},
      {"lose_a_race", &Workload::lose_a_race, 15},
      {"get", &Workload::get, 150},
      {"multi_get", &Workload::multi_get, 30},
      {"walk", &Workload::walk, 100},
      {"open_reader", &Workload::open_reader, 12},
      {"hold_snapshots", &Workload::hold_snapshots, 6},
      {"use_reader", &Workload::use_reader, 60},
      {"sync", &Workload::sync, 15},
      {"checkpoint", &Workload::checkpoint, 35},
      {"compact", &Workload::compact, 4},
      {"shrink", &Workload::shrink, 4},
      {"backup", &Workload::backup, 2},
      {"verify", &Workload::verify, 4},
      {"check_stats", &Workload::check_stats, 17},
  };
  static const bool kTrace = setting("DELTALEAF_TEST_TRACE", 0) != 0;

  std::uint64_t total = 0;
  for (const Operation& operation : kOperations) total += operation.weight;
  auto chosen = kOperations.begin();
  for (std::uint64_t draw = random_.below(total); draw >= chosen->weight; ++chosen) {
    draw -= chosen->weight;
  }
  ++steps_;
  if (kTrace) std::cerr << "step " << steps_ << ": " << chosen->name << '\n';
  try {
    (this->*chosen->run)();
  } catch (const Violation& violation) {
    throw Violation("step " + std::to_string(steps_) + ", " + std::string(chosen->name) + ": " +
                    violation.what());
  }
}

void Workload::settle() {
  write_one(any_change(""), {.sync = true});
  sync();
  history_.require_all(read_model(db_->snapshot()));
  std::list<Reader> readers = std::move(readers_);
  attach(*db_, wal_);
  readers_ = std::move(readers);
}

std::string Workload::any_tree() {
  if (!random_.one_in(3)) return "";
  return std::next(model_.trees.begin(), static_cast<int>(random_.below(model_.trees.size())))
      ->first;
}

std::string Workload::any_key() {
  // A few hot keys get many deltas on top of each other.
  const std::uint64_t index = random_.one_in(8) ? random_.below(8) * (shape_.key_count / 8)
                                                : random_.below(shape_.key_count);
  return shaped_key(shape_.keys, index);
}

std::string Workload::key_near(const Records& records) {
  std::string key = any_key();
  const auto existing = records.lower_bound(key);
  if (existing != records.end() && random_.one_in(2)) key = existing->first;
  if (random_.one_in(8)) key.resize(random_.below(key.size() + 1));
  if (random_.one_in(8) && key.size() < kMaxKeySize) key += random_.pick({'\0', '\xff'});
  return key;
}

Change Workload::any_change(const std::string& tree) {
  const bool draining = steps_ / shape_.tide % 3 == 2;
  if (random_.one_in(8) == draining) {
    std::string key = any_key();
    if (shape_.uses_rules && random_.one_in(6)) return any_merge(tree, std::move(key));
    return {Change::Kind::put, tree, std::move(key), shaped_value(shape_.keys, random_),
            any_expiry()};
  }
  return {Change::Kind::remove, tree, key_near(model_.trees.at(tree))};
}

Change Workload::any_merge(const std::string& tree, std::string key) {
  const std::size_t size = random_.one_in(200) ? random_.between(900, 5000) : random_.below(12);
  return {Change::Kind::merge, tree,         std::move(key),
          random_.bytes(size), any_expiry(), test_time()};
}

Change Workload::any_range(const std::string& tree) {
  const Records& records = model_.trees.at(tree);
  Change range{Change::Kind::remove_range, tree, random_.one_in(12) ? "" : key_near(records)};
  auto end = records.lower_bound(range.key);
  const std::uint64_t most = random_.one_in(4) ? records.size() : records.size() / 16;
  for (auto count = random_.below(most + 2); count > 0 && end != records.end(); --count) ++end;
  if (end != records.end()) range.value = end->first;
  return range;
}

// The first steps have none, so that operands without times are in the store when expiry begins.
std::optional<TimePoint> Workload::any_expiry() {
  if (!shape_.uses_rules || steps_ < 60 || !random_.one_in(steps_ / shape_.tide % 2 == 0 ? 10 : 2))
    return std::nullopt;
  return test_time() +
         std::chrono::milliseconds(random_.between(1, random_.one_in(2) ? 3000 : 30'000));
}

WriteOptions Workload::any_durability() { return {.sync = random_.one_in(shape_.sync_one_in)}; }

Tree Workload::handle(const std::string& tree) const { return handles_.at(tree); }

void Workload::commit(const Commit& changes, bool durable, const std::function<Status()>& call) {
  history_.begin(changes);
  const Status status = call();
  if (!status && !is_in_doubt(status.error())) history_.withdraw();
  must(status);
  history_.acknowledge();
  model_.apply(changes);
  if (durable && !changes.empty()) history_.mark_durable();
}

void Workload::write_one(const Change& change, WriteOptions options) {
  const Tree tree = handle(change.tree);
  commit({change}, options.sync && wal_, [&] {
    if (change.expires_at) options.ttl = *change.expires_at - test_time();
    if (change.kind == Change::Kind::merge)
      return db_->merge(tree, change.key, *change.value, options);
    return change.value ? db_->put(tree, change.key, *change.value, options)
                        : db_->remove(tree, change.key, options);
  });
}

void Workload::write_batch(const Commit& changes, WriteOptions options) {
  WriteBatch batch;
  for (const Change& change : changes) add_change(batch, handle(change.tree), change);
  commit(changes, options.sync && wal_ && !batch.empty(),
         [&] { return db_->write(batch, options); });
}

}  // namespace deltaleaf::test

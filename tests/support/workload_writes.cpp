#include <algorithm>

#include "support/check.h"
#include "support/stores.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

std::string any_tree_name(Random& random) {
  return random.pick<std::string>(
      {"a", "ab", std::string("\0\xff", 2), std::string(kMaxTreeNameSize, 'n')});
}

/// No less than the change counts against Db::max_batch_size().
std::size_t weight_of(const Change& change) {
  return change.key.size() + (change.value ? change.value->size() : 0) + 32;
}

}  // namespace

void Workload::change_one() {
  const Change change = any_change(any_tree());
  write_one(change, any_durability());
}

void Workload::change_batch() {
  Commit changes;
  std::size_t weight = 0;
  for (auto count = random_.below(random_.one_in(8) ? shape_.burst : 12); count > 0; --count) {
    Change change = random_.one_in(100) ? any_range(any_tree()) : any_change(any_tree());
    weight += weight_of(change);
    if (weight > db_->max_batch_size()) break;
    changes.push_back(std::move(change));
  }
  write_batch(changes, any_durability());
}

void Workload::put_large_value() {
  const std::size_t most = random_.one_in(12) ? shape_.burst * 1500 : 12'000;
  const Change change{Change::Kind::put, any_tree(), any_key(),
                      random_.bytes(4000 + random_.below(most)), any_expiry()};
  write_one(change, any_durability());
}

void Workload::change_many() {
  const std::string tree = any_tree();
  for (auto count = random_.below(shape_.burst); count > 0; --count) {
    write_one(any_change(tree), {.sync = false});
  }
}

void Workload::remove_neighbours() {
  const std::string tree = any_tree();
  const Records& records = model_.trees.at(tree);
  const std::string from = key_near(records);
  for (auto count = random_.below(shape_.burst * 2); count > 0; --count) {
    const auto victim = records.lower_bound(from);
    if (victim == records.end()) break;
    write_one({Change::Kind::remove, tree, victim->first}, {.sync = false});
  }
}

// Each pop seeks past the removes before it, and some new keys land among them.
void Workload::work_off_a_queue() {
  const std::string tree = any_tree();
  const Records& records = model_.trees.at(tree);
  const bool from_the_end = random_.one_in(2);
  for (auto count = random_.below(shape_.burst); count > 0; --count) {
    const CursorOptions options{.tree = handle(tree)};
    CheckedCursor cursor(db_->cursor(options), options, records);
    from_the_end ? cursor.last() : cursor.first();
    if (!cursor.valid()) break;
    const std::string head = from_the_end ? records.rbegin()->first : records.begin()->first;
    write_one({Change::Kind::remove, tree, head}, {.sync = false});
    const std::string key = random_.one_in(10) ? head : any_key();
    write_one({Change::Kind::put, tree, key, shaped_value(shape_.keys, random_)}, {.sync = false});
  }
}

void Workload::remove_range() {
  const Change range = any_range(any_tree());
  commit({range}, wal_ && range.key != range.value,
         [&] { return db_->remove_range(handle(range.tree), {range.key, range.value}); });
}

// A few keys get more operands than a page takes, with reads in between.
void Workload::merge_many() {
  if (!shape_.uses_rules) return;
  const std::string tree = any_tree();
  const std::array keys{any_key(), any_key()};
  for (auto count = random_.below(shape_.burst * 2); count > 0; --count) {
    const std::string& key = keys[random_.below(keys.size())];
    write_one(any_merge(tree, key), {.sync = false});
    if (random_.one_in(30))
      require_value(key, must(db_->get(handle(tree), key)), model_.trees.at(tree));
  }
}

void Workload::write_a_large_batch() {
  if (db_->max_batch_size() > kMiB) return;
  Commit changes;
  for (std::size_t size = 0; size <= db_->max_batch_size(); size += 900) {
    changes.push_back({Change::Kind::put, any_tree(), any_key(), random_.bytes(900)});
    changes.push_back(random_.one_in(60) ? any_range(any_tree()) : any_change(any_tree()));
  }
  write_batch(changes, any_durability());
  history_.mark_durable();
}

void Workload::create_tree() {
  const std::string name = any_tree_name(random_);
  if (model_.trees.contains(name)) {
    require(must(db_->create_tree(name)) == handle(name), "a tree keeps its id");
    return;
  }
  commit({{Change::Kind::create_tree, name}}, wal_, [&] {
    const Result<Tree> tree = db_->create_tree(name, appending_tree());
    if (tree) handles_[name] = *tree;
    return tree.status();
  });
}

void Workload::drop_tree() {
  const std::string name = any_tree_name(random_);
  if (!model_.trees.contains(name)) return;
  commit({{Change::Kind::drop_tree, name}}, wal_, [&] { return db_->drop_tree(name); });
  const Status refused = db_->put(handle(name), "key", "value");
  require(!refused, "a dropped tree refuses writes");
  if (!failed_with(refused, ErrorCode::not_found)) must(refused);
  require(!must(db_->get(handle(name), any_key())), "a dropped tree is empty");
  handles_.erase(name);
}

void Workload::bulk_load() {
  const std::string name = random_.one_in(3) ? any_tree_name(random_) : "";
  Commit changes;
  const std::uint64_t stride = random_.pick({1, 1, 3, 50});
  std::uint64_t index = random_.below(shape_.key_count);
  for (auto count = random_.between(1, shape_.burst * 2); count > 0; --count, index += stride) {
    changes.push_back({Change::Kind::put, name, shaped_key(shape_.keys, index % shape_.key_count),
                       shaped_value(shape_.keys, random_), any_expiry()});
  }
  if (!random_.one_in(4)) std::ranges::stable_sort(changes, {}, &Change::key);

  BulkLoader loader = must(db_->begin_bulk_load());
  const Tree tree = name.empty() ? Tree{} : must(loader.create_tree(name));
  for (const Change& change : changes) {
    must(
        loader.put(tree, change.key, change.value.value_or(""), {.expires_at = change.expires_at}));
  }
  read_some(db_->snapshot(), model_);
  if (!model_.trees.contains(name)) {
    require(!must(db_->get(tree, changes[0].key)), "a tree that is being loaded is hidden");
    change_batch();
  }
  if (random_.one_in(4)) return;
  commit(changes, true, [&] { return loader.commit(); });
  handles_[name] = name.empty() ? tree : must(db_->create_tree(name, appending_tree()));
  require(handles_[name] == tree, "a loaded tree keeps its id");
}

void Workload::transact() {
  const std::string name = any_tree();
  const Tree tree = handle(name);
  Model view;
  const Records& records = view.trees[name] = model_.trees.at(name);
  Transaction transaction = db_->begin_transaction();
  const CursorOptions bounds = any_bounds(tree, records);
  CheckedCursor cursor(transaction.cursor(bounds), bounds, records);
  Commit changes;
  std::vector<std::pair<Records, Commit>> savepoints;
  for (auto count = random_.below(random_.one_in(4) ? 12 : 4); count > 0; --count) {
    if (random_.one_in(4)) {
      must(transaction.set_savepoint());
      savepoints.emplace_back(records, changes);
    }
    Change change = random_.one_in(8) ? any_range(name) : any_change(name);
    if (!changes.empty() && change.kind != Change::Kind::remove_range && random_.one_in(3))
      change.key = changes.back().key;
    must(add_change(transaction, tree, changes.emplace_back(change)));
    view.apply({change});
    if (!savepoints.empty() && random_.one_in(3)) {
      const bool rolls_back = !random_.one_in(3);
      must(rolls_back ? transaction.rollback_to_savepoint() : transaction.release_savepoint());
      if (rolls_back) std::tie(view.trees[name], changes) = savepoints.back();
      savepoints.pop_back();
    }
    const std::string key = random_.one_in(2) ? change.key : key_near(records);
    require_value(key, must(transaction.get(tree, key)), records);
    if (random_.one_in(2)) cursor.seek(change.key);
    wander(cursor, records);
  }
  if (random_.one_in(5)) return;
  const WriteOptions options = any_durability();
  const auto has_effect = [](const Change& change) {
    return change.kind != Change::Kind::remove_range;
  };
  commit(changes, options.sync && wal_ && std::ranges::any_of(changes, has_effect),
         [&] { return transaction.commit(options); });
}

void Workload::lose_a_race() {
  const Change rival = any_change(any_tree());
  const Tree tree = handle(rival.tree);
  const std::optional<std::string> before = lookup(model_.trees.at(rival.tree), rival.key);
  const Change mine{Change::Kind::put, "", any_key(), random_.bytes(9)};
  const bool blind = random_.one_in(3);
  Transaction transaction = db_->begin_transaction();
  must(transaction.put(mine.key, mine.value.value_or("")));
  write_one(rival, any_durability());
  if (random_.one_in(4)) checkpoint();
  if (blind) {
    commit({mine}, wal_, [&] { return transaction.commit(); });
  } else if (rival.key != mine.key && lookup(model_.trees.at(rival.tree), rival.key) != before) {
    require(must(transaction.get(tree, rival.key)) == before, "a transaction reads one moment");
    const Status status = transaction.commit();
    require(!status, "a transaction that read a changed key is refused");
    if (!failed_with(status, ErrorCode::conflict)) must(status);
  }
}

}  // namespace deltaleaf::test

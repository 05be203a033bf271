#include "crash/tour.h"

#include "support/check.h"
#include "support/data.h"

namespace deltaleaf::test {
namespace {

struct GaveUp : std::exception {
  explicit GaveUp(Status cause) : status(std::move(cause)) {}
  Status status;
};

template <class T>
Status keep(Result<T> result, std::optional<T>& kept) {
  if (result) kept = std::move(*result);
  return result.status();
}

}  // namespace

Tour::Tour(unsigned flush_threads, Faults faults) : faults_(std::move(faults)) {
  options_.flush_threads = flush_threads;
  options_.twig_logs = TwigLogs::always;
}

Status Tour::run() {
  Status outcome;
  try {
    visit_everything();
  } catch (const GaveUp& failure) {
    outcome = failure.status;
  }
  // Destructors meet the faults too.
  must(faults_.attempt([&] {
    db_.reset();
    snapshot_.reset();
    return Status{};
  }));
  return outcome;
}

void Tour::visit_everything() {
  open();
  put(1, 20, {.sync = true});
  put(2, 9000, kUnsynced);
  write_batch(0);
  step([&] { return db_->checkpoint(); });

  const Records earlier = model_.trees.at("");
  step([&] { return snapshot_.emplace(db_->snapshot()).get("key").status(); });
  put(2, 9000, kUnsynced);
  // These outgrow the buffer and the WAL.
  for (const std::uint64_t first : {1, 2, 0, 1}) write_batch(first);
  scan(earlier, [&] { return snapshot_->cursor(); });
  transact();
  remove_range();
  step([&] { return snapshot_.reset(), Status{}; });
  bulk_load();
  // The last of these finds room in its twig's log.
  for (int round = 0; round < 2; ++round) {
    put(5, 20, kUnsynced);
    step([&] { return db_->checkpoint(); });
  }
  put(3, 20, {.sync = true});

  crash();
  scan(model_.trees.at(""), [&] { return db_->cursor(); });
  step([&] { return static_cast<void>(db_->stats()), Status{}; });
  put(4, 20, kUnsynced);
  close();
}

void Tour::require_whole_after_reopening() const {
  Options options = options_;
  options.flush_threads = 0;
  Db db = must(Db::open(crashed_copy(*drive_, Survival::keep_all), options));
  history_.require_prefix(read_model(db.snapshot()));
  must(db.verify());
  must(db.put("the store", "goes on"));
}

void Tour::step(const Call& call) {
  if (faults_.attempt(call)) return;
  if (Status again = faults_.attempt(call); !again) throw GaveUp(std::move(again));
}

void Tour::commit(const Commit& changes, bool durable, const Call& call) {
  for (int tries = 1;; ++tries) {
    history_.begin(changes);
    Status status = faults_.attempt(call);
    if (status) break;
    if (!is_in_doubt(status.error())) history_.withdraw();
    if (tries == 2) throw GaveUp(std::move(status));
  }
  history_.acknowledge();
  if (durable) history_.mark_durable();
  model_.apply(changes);
}

void Tour::open() {
  const std::shared_ptr<Device> device = faults_.wrap(drive_);
  step([&] { return keep(Db::open(device, options_), db_); });
}

// A close that fails has closed the store all the same, so there is nothing to try again.
void Tour::close() {
  if (faults_.attempt([&] { return db_->close(); })) history_.mark_durable();
}

void Tour::crash() {
  std::shared_ptr<FaultyDrive> survivor = crashed_copy(*drive_);
  close();
  step([&] { return db_.reset(), Status{}; });
  drive_ = std::move(survivor);
  open();
}

void Tour::put(std::uint64_t number, std::size_t size, WriteOptions options) {
  const Change change{Change::Kind::put, "", numbered_key(number), stamped_value(++stamp_, size)};
  commit({change}, options.sync, [&] { return db_->put(change.key, *change.value, options); });
}

void Tour::write_batch(std::uint64_t first) {
  Commit changes{{Change::Kind::remove, "", numbered_key(10 + (first + 1) % 3)}};
  for (std::uint64_t number = 10 + first; number < 130; number += 3) {
    changes.push_back({Change::Kind::put, "", numbered_key(number), stamped_value(++stamp_, 2800)});
  }
  WriteBatch batch;
  for (const Change& change : changes) {
    change.value ? batch.put(change.key, *change.value) : batch.remove(change.key);
  }
  commit(changes, false, [&] { return db_->write(batch, kUnsynced); });
}

void Tour::scan(const Records& expected, const std::function<Cursor()>& open_cursor) {
  bool same = false;
  step([&] {
    Cursor cursor = open_cursor();
    cursor.first();
    auto record = expected.begin();
    for (; record != expected.end() && cursor.key() == record->first &&
           cursor.value() == record->second;
         ++record) {
      cursor.next();
    }
    same = record == expected.end() && !cursor.valid();
    return cursor.status();
  });
  require(same, "a scan that succeeds shows the right records");
}

void Tour::transact() {
  const Change change{Change::Kind::put, "", numbered_key(5), "by a transaction"};
  commit({change}, true, [&] {
    Transaction transaction = db_->begin_transaction();
    Status status = transaction.get(numbered_key(1)).status();
    if (status) status = transaction.put(change.key, *change.value);
    return status ? transaction.commit() : status;
  });
}

void Tour::remove_range() {
  const KeyRange range{numbered_key(2), numbered_key(100)};
  commit({{Change::Kind::remove_range, "", range.begin, range.end}}, true,
         [&] { return db_->remove_range(range); });
}

void Tour::bulk_load() {
  Commit changes;
  for (std::uint64_t number = 125; number < 140; ++number) {
    changes.push_back({Change::Kind::put, "", numbered_key(number),
                       stamped_value(++stamp_, number == 130 ? 9000 : 2000)});
  }
  commit(changes, true, [&] {
    Result<BulkLoader> loader = db_->begin_bulk_load();
    Status status = loader.status();
    for (const Change& change : changes) {
      if (status) status = loader->put(change.key, *change.value);
    }
    return status ? loader->commit() : status;
  });
}

}  // namespace deltaleaf::test

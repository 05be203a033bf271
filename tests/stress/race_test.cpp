#include <gtest/gtest.h>

#include <mutex>
#include <thread>

#include "stress/observations.h"
#include "support/check.h"
#include "support/data.h"
#include "support/stores.h"
#include "support/threads.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

constexpr unsigned kThreads = 8;

constexpr std::uint64_t kKeysOfEachShape = 1500;

/// Every key that a thread may use, in order.
const std::vector<std::string>& all_keys() {
  static const std::vector<std::string> kKeys = [] {
    std::vector<std::string> keys;
    for (std::uint64_t i = 0; i < kKeysOfEachShape; ++i) {
      for (const KeyShape shape : {KeyShape::small, KeyShape::deep}) {
        keys.push_back(shaped_key(shape, i));
      }
    }
    std::ranges::sort(keys);
    return keys;
  }();
  return kKeys;
}

/// The index of the first key at or after `key`.
std::size_t index_of(std::string_view key) {
  return std::ranges::lower_bound(all_keys(), key) - all_keys().begin();
}

/// Returns what `call` does, and sets `when` to the ticks around it.
template <class Call>
auto timed(Interval& when, const Call& call) {
  when.begin = Interval::tick();
  auto result = call();
  when.end = Interval::tick();
  return result;
}

/// One thread's random operations on keys and trees that all threads share. It notes each value
/// that it writes or reads, and each key that a scan passes over.
class Racer {
 public:
  Racer(Db& db, std::uint64_t seed, Observations& seen) : db_(db), random_(seed), seen_(seen) {}

  /// Returns false once the store has closed.
  bool step() {
    try {
      if (random_.one_in(12)) {
        upkeep();
      } else if (random_.one_in(2)) {
        write();
      } else {
        read();
      }
    } catch (const CallFailed& failure) {
      if (failure.code() == ErrorCode::closed) return false;
      const bool lost_race = failure.code() == ErrorCode::conflict ||
                             (failure.code() == ErrorCode::not_found && named_);
      if (!lost_race) throw;
    }
    return true;
  }

 private:
  using Changes = std::map<std::string, std::optional<std::string>>;

  std::string key() {
    const KeyShape shape = random_.one_in(3) ? KeyShape::deep : KeyShape::small;
    return shaped_key(shape, random_.below(kKeysOfEachShape));
  }

  std::string value() { return random_.bytes(random_.below(random_.one_in(40) ? 20'000 : 300)); }

  Tree tree() {
    named_ = random_.one_in(5);
    return named_ ? must(db_.create_tree("tree")) : Tree{};
  }

  void commit(Tree target, const Changes& changes, const std::function<Status()>& call) {
    Interval when;
    const Status status = timed(when, call);
    if (!status) when.end = Interval::kNever;
    if (status || is_in_doubt(status.error())) {
      for (const auto& [key, value] : changes) seen_.wrote(target, index_of(key), value, when);
    }
    must(status);
  }

  void write() {
    const Tree target = tree();
    const WriteOptions options{.sync = random_.one_in(4)};
    const std::string first = key();
    const std::string fresh = value();
    Changes changes{{first, fresh}};
    switch (random_.below(4)) {
      case 0:
        return commit(target, changes, [&] { return db_.put(target, first, fresh, options); });
      case 1:
        changes[first].reset();
        return commit(target, changes, [&] { return db_.remove(target, first, options); });
      case 2: {
        while (changes.size() < 20) changes[key()] = value();
        WriteBatch batch;
        for (const auto& [next, bytes] : changes) batch.put(target, next, *bytes);
        return commit(target, changes, [&] { return db_.write(batch, options); });
      }
      default: {
        Interval when;
        Transaction transaction = timed(when, [&] { return db_.begin_transaction(); });
        scan(transaction.cursor({.tree = target}), target, when);
        must(transaction.put(target, first, fresh));
        commit(target, changes, [&] { return transaction.commit(options); });
      }
    }
  }

  /// The cursor shows some moment of `when`.
  void scan(Cursor cursor, Tree source, Interval when) {
    const bool forward = random_.one_in(2);
    const std::vector<std::string>& keys = all_keys();
    std::size_t at = index_of(key());
    forward ? cursor.seek(keys[at]) : cursor.seek_for_prev(keys[at]);
    for (int found = 0; found < 40 && at < keys.size(); forward ? ++at : --at) {
      const std::string_view shown = cursor.value();
      must(cursor.status());
      if (cursor.key() != keys[at]) {
        require(!cursor.valid() || (cursor.key() > keys[at]) == forward,
                "a scan keeps its direction, and shows only keys that were put");
        seen_.read(source, at, std::nullopt, when);
        continue;
      }
      seen_.read(source, at, shown, when);
      ++found;
      forward ? cursor.next() : cursor.prev();
    }
    must(cursor.status());
  }

  void read() {
    const std::vector<std::string> keys{key(), key(), key()};
    const Tree source = tree();
    Interval when;
    switch (random_.below(4)) {
      case 0: {
        const auto found = must(timed(when, [&] { return db_.get(source, keys[0]); }));
        return seen_.read(source, index_of(keys[0]), found, when);
      }
      case 1: {
        Cursor cursor = timed(when, [&] { return db_.cursor({.tree = source}); });
        return scan(std::move(cursor), source, when);
      }
      case 2: {
        const std::vector<std::string_view> views(keys.begin(), keys.end());
        const auto values = must(timed(when, [&] { return db_.multi_get(source, views); }));
        for (std::size_t i = 0; i < keys.size(); ++i) {
          seen_.read(source, index_of(keys[i]), values[i], when);
        }
        return;
      }
      default:
        if (!snapshot_ || random_.one_in(10)) {
          snapshot_ = timed(snapshot_taken_, [&] { return db_.snapshot(); });
          watched_key_ = keys[0];
          watched_value_ = must(snapshot_->get(watched_key_));
          seen_.read(Tree{}, index_of(watched_key_), watched_value_, snapshot_taken_);
        }
        require(must(snapshot_->get(watched_key_)) == watched_value_, "a snapshot holds still");
        scan(snapshot_->cursor(), Tree{}, snapshot_taken_);
    }
  }

  void bulk_load() {
    BulkLoader loader = must(db_.begin_bulk_load());
    Changes changes;
    for (std::uint64_t i = random_.below(1400), end = i + 100; i < end; ++i) {
      const std::string next = shaped_key(KeyShape::small, i);
      must(loader.put(next, changes[next].emplace(value())));
    }
    if (!random_.one_in(3)) commit(Tree{}, changes, [&] { return loader.commit(); });
  }

  void remove_range() {
    const Tree target = tree();
    const std::uint64_t first = random_.below(kKeysOfEachShape);
    const KeyRange range{shaped_key(KeyShape::deep, first), shaped_key(KeyShape::deep, first + 60)};
    Changes changes;
    for (std::size_t i = index_of(range.begin); i < index_of(*range.end); ++i) {
      changes[all_keys()[i]].reset();
    }
    commit(target, changes, [&] { return db_.remove_range(target, range); });
  }

  void drop_tree() {
    // Of two drops at once, neither would know which tree of that name it had dropped.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    const Tree dropped = must(db_.open_tree("tree"));
    const std::uint64_t begin = Interval::tick();
    const Status status = db_.drop_tree("tree");
    seen_.dropped(dropped, begin);
    must(status);
  }

  void upkeep() {
    // Dropping a tree and inspecting a key may both find nothing.
    named_ = true;
    switch (random_.below(11)) {
      case 10: must(db_.compact()); break;
      case 0: must(db_.sync()); break;
      case 1: must(db_.checkpoint()); break;
      case 2: must(db_.shrink()); break;
      case 3: must(db_.verify()); break;
      case 4: must(db_.backup(new_drive())); break;
      case 5: drop_tree(); break;
      case 6: must(db_.inspect(Tree{}, key())); break;
      case 7: bulk_load(); break;
      case 8: remove_range(); break;
      default: {
        const Stats stats = db_.stats();
        require(stats.memory.peak <= stats.memory.budget + kThreads * 64 * kKiB,
                "memory stays within the budget, but for the leaf that each cursor is on");
      }
    }
  }

  Db& db_;
  Random random_;
  Observations& seen_;
  /// The last operation may have met a dropped tree.
  bool named_ = false;
  std::optional<Snapshot> snapshot_;
  Interval snapshot_taken_;
  std::string watched_key_;
  std::optional<std::string> watched_value_;
};

class Race : public testing::TestWithParam<Options> {
 protected:
  /// Thread 0 closes the store after its steps, under the others.
  void race_until_closed(std::uint64_t steps) {
    Db db = must(Db::open(device_, GetParam()));
    must(db.verify());
    const std::uint64_t seed = random_.next();
    std::atomic<bool> stop = false;
    const auto work = [&](unsigned thread) {
      Racer racer(db, seed + thread, seen_.at(thread));
      for (std::uint64_t step = 0; !stop && racer.step(); ++step) {
        if (thread == 0 && step == steps) must(db.close());
      }
    };
    run_threads(kThreads, work, &stop);
  }

  void TearDown() override {
    const Db db = must(Db::open(device_, GetParam()));
    must(db.verify());
    Observations all;
    for (const Observations& seen : seen_) all.add(seen);
    const Interval now{Interval::tick(), Interval::tick()};
    const Records records = read_records(db.cursor());
    for (std::size_t i = 0; i < all_keys().size(); ++i) {
      all.read(Tree{}, i, lookup(records, all_keys()[i]), now);
    }
    all.require_no_stale_or_missing_value();
    device_->require_proper_use();
  }

  Random random_{base_seed()};
  std::array<Observations, kThreads> seen_;
  std::shared_ptr<WatchedDevice> device_ = std::make_shared<WatchedDevice>(new_drive());
};

TEST_P(Race, EveryOperationRunsBesideEveryOther) {
  race_until_closed(workload_size("DELTALEAF_TEST_STEPS", 240));
}

TEST_P(Race, EveryOperationRunsBesideClose) {
  for (std::uint64_t closes = workload_size("DELTALEAF_TEST_KILLS", 16); closes > 0; --closes) {
    race_until_closed(random_.below(20));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Stress, Race,
    testing::Values(Options{.memory_budget = kMinMemoryBudget, .wal_size = 256 * kKiB},
                    Options{.memory_budget = 4 * kMiB, .page_size = 4 * kKiB, .log_blocks = 2},
                    Options{.memory_budget = kMinMemoryBudget,
                            .page_size = 8 * kKiB,
                            .wal_size = 256 * kKiB,
                            .twig_logs = TwigLogs::always},
                    Options{.memory_budget = kMiB,
                            .page_size = 8 * kKiB,
                            .twig_logs = TwigLogs::always,
                            .compression = Compression::zstd},
                    Options{.memory_budget = kMiB, .wal = false, .flush_threads = 0},
                    Options{.memory_budget = kMiB,
                            .page_size = 8 * kKiB,
                            .log_blocks = 1,
                            .delta_buffer = false}),
    [](const auto& test) { return describe(test.param); });

}  // namespace
}  // namespace deltaleaf::test

#include <gtest/gtest.h>

#include <thread>

#include "support/check.h"
#include "support/data.h"
#include "support/stores.h"
#include "support/threads.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

constexpr unsigned kThreads = 8;

/// One thread's random operations on keys and trees that all threads share. Each value follows
/// from its key and its size, so a reader can tell a right one.
class Racer {
 public:
  Racer(Db& db, std::uint64_t seed) : db_(db), random_(seed) {}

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
  std::string key() {
    const KeyShape shape = random_.one_in(3) ? KeyShape::deep : KeyShape::small;
    return shaped_key(shape, random_.below(1500));
  }

  static std::string value_for(std::string_view key, std::size_t size) {
    return stamped_value(std::hash<std::string_view>()(key) + size, size);
  }

  std::string value(const std::string& key) {
    return value_for(key, random_.below(random_.one_in(40) ? 20'000 : 300));
  }

  static void check(std::string_view key, const std::optional<std::string>& found) {
    require(!found || found == value_for(key, found->size()), "a value belongs to its key");
  }

  Tree tree() {
    named_ = random_.one_in(5);
    return named_ ? must(db_.create_tree("tree")) : Tree{};
  }

  void write() {
    const Tree target = tree();
    const WriteOptions options{.sync = random_.one_in(4)};
    const std::string first = key();
    switch (random_.below(4)) {
      case 0: must(db_.put(target, first, value(first), options)); break;
      case 1: must(db_.remove(target, first, options)); break;
      case 2: {
        WriteBatch batch;
        for (int i = 0; i < 20; ++i) {
          const std::string next = key();
          batch.put(target, next, value(next));
        }
        must(db_.write(batch, options));
        break;
      }
      default: {
        Transaction transaction = db_.begin_transaction();
        scan(transaction.cursor({.tree = target}));
        must(transaction.put(target, first, value(first)));
        must(transaction.commit(options));
      }
    }
  }

  void scan(Cursor cursor) {
    const bool forward = random_.one_in(2);
    std::string previous;
    cursor.seek(key());
    for (int i = 0; i < 40 && cursor.valid(); ++i) {
      require(i == 0 || (forward ? previous < cursor.key() : previous > cursor.key()),
              "a scan keeps its direction");
      previous = cursor.key();
      const std::string found(cursor.value());
      must(cursor.status());
      check(previous, found);
      forward ? cursor.next() : cursor.prev();
    }
    must(cursor.status());
  }

  void read() {
    const std::vector<std::string> keys{key(), key(), key()};
    switch (random_.below(4)) {
      case 0: check(keys[0], must(db_.get(tree(), keys[0]))); break;
      case 1: scan(db_.cursor({.tree = tree()})); break;
      case 2: {
        const auto values =
            must(db_.multi_get(std::vector<std::string_view>(keys.begin(), keys.end())));
        for (std::size_t i = 0; i < keys.size(); ++i) check(keys[i], values[i]);
        break;
      }
      default:
        if (!snapshot_ || random_.one_in(10)) {
          snapshot_ = db_.snapshot();
          watched_key_ = keys[0];
          watched_value_ = must(snapshot_->get(watched_key_));
        }
        require(must(snapshot_->get(watched_key_)) == watched_value_, "a snapshot holds still");
        scan(snapshot_->cursor());
    }
  }

  void bulk_load() {
    BulkLoader loader = must(db_.begin_bulk_load());
    for (std::uint64_t i = random_.below(1400), end = i + 100; i < end; ++i) {
      const std::string next = shaped_key(KeyShape::small, i);
      must(loader.put(next, value(next)));
    }
    if (!random_.one_in(3)) must(loader.commit());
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
      case 5: must(db_.drop_tree("tree")); break;
      case 6: must(db_.inspect(Tree{}, key())); break;
      case 7: bulk_load(); break;
      case 8: {
        const std::uint64_t first = random_.below(1500);
        must(db_.remove_range(
            tree(), {shaped_key(KeyShape::deep, first), shaped_key(KeyShape::deep, first + 60)}));
        break;
      }
      default: {
        const Stats stats = db_.stats();
        require(stats.memory.peak <= stats.memory.budget + kThreads * 64 * kKiB,
                "memory stays within the budget, but for the leaf that each cursor is on");
      }
    }
  }

  Db& db_;
  Random random_;
  /// The last operation may have met a dropped tree.
  bool named_ = false;
  std::optional<Snapshot> snapshot_;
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
      Racer racer(db, seed + thread);
      for (std::uint64_t step = 0; !stop && racer.step(); ++step) {
        if (thread == 0 && step == steps) must(db.close());
      }
    };
    run_threads(kThreads, work, &stop);
  }

  void TearDown() override {
    must(must(Db::open(device_, GetParam())).verify());
    device_->require_proper_use();
  }

  Random random_{base_seed()};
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
                    Options{.memory_budget = kMiB, .wal = false, .flush_threads = 0},
                    Options{.memory_budget = kMiB,
                            .page_size = 8 * kKiB,
                            .log_blocks = 1,
                            .delta_buffer = false}),
    [](const auto& test) { return describe(test.param); });

}  // namespace
}  // namespace deltaleaf::test

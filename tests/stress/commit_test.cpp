#include <future>
#include <thread>

#include "support/store_fixture.h"
#include "support/threads.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;

/// A store whose flushes can be held up.
class Commits : public StoreTest {
 protected:
  void SetUp() override {
    must(db_.close());
    device_->before_flush = [this] {
      if (hold_) waiting_ = true;
      hold_.wait(true);
      return Status{};
    };
    db_ = must(Db::open(device_, {.sync_interval = 20ms}));
    must(db_.put("first", "The first commit also sets up the WAL."));
  }

  void TearDown() override { must(db_.close()); }

  /// Runs `meanwhile` while `call` waits in a flush.
  void during_flush_of(const std::function<Status()>& call,
                       const std::function<void()>& meanwhile) {
    hold_ = true;
    std::future<Status> pending = std::async(std::launch::async, call);
    EXPECT_TRUE(eventually([this] { return waiting_.load(); }));
    std::future<void> other = std::async(std::launch::async, meanwhile);
    EXPECT_TRUE(eventually([&] { return other.wait_for(0s) == std::future_status::ready; }));
    hold_ = false;
    hold_.notify_all();
    other.get();
    must(pending.get());
  }

  std::shared_ptr<WatchedDevice> device_ = std::make_shared<WatchedDevice>(drive_);
  std::atomic<bool> hold_ = false;
  std::atomic<bool> waiting_ = false;
};

TEST_F(Commits, ASyncedOneShowsOnlyOnceItIsDurable) {
  during_flush_of([this] { return db_.put("key", "value"); },
                  [this] { EXPECT_FALSE(must(db_.get("key"))); });
  EXPECT_TRUE(must(db_.get("key")));
}

TEST_F(Commits, ACheckpointStopsNeitherWritersNorReaders) {
  during_flush_of([this] { return db_.checkpoint(); },
                  [this] {
                    fill(db_, 100, 100);
                    EXPECT_EQ(read_records(db_.cursor()).size(), 101);
                  });
}

TEST_F(Commits, ConcurrentOnesShareAFlush) {
  constexpr unsigned kThreads = 16;
  const std::uint64_t before = drive_->io_counts().flushes;
  std::atomic<unsigned> started = 0;
  const auto commit_from_all = [&] {
    run_threads(kThreads, [&](unsigned thread) {
      ++started;
      must(db_.put(numbered_key(thread), "value"));
    });
    return Status{};
  };
  during_flush_of(commit_from_all, [&] {
    EXPECT_TRUE(eventually([&] { return started == kThreads; }));
    std::this_thread::sleep_for(200ms);
  });
  EXPECT_LE(drive_->io_counts().flushes - before, kThreads / 2);
}

TEST_F(Commits, AnUnsyncedOneBecomesDurableByItself) {
  must(db_.put("key", "value", kUnsynced));
  EXPECT_TRUE(eventually([this] {
    return must(must(Db::open(crashed_copy(*drive_), tiny_options())).get("key")).has_value();
  }));
}

TEST_F(Commits, ProgressMayAskForStatsWhileAnotherThreadCloses) {
  fill(db_, 20'000, 100);
  must(db_.checkpoint());
  std::future<Status> closed;
  const Status copied = db_.backup(new_drive(), [&](auto, auto) {
    if (closed.valid()) return;
    closed = std::async(std::launch::async, [this] { return db_.close(); });
    EXPECT_TRUE(eventually([this] { return failed_with(db_.sync(), ErrorCode::closed); }));
    EXPECT_LE(db_.stats().commits, 20'001);
  });
  EXPECT_TRUE(copied || failed_with(copied, ErrorCode::closed));
  must(closed.get());
}

TEST_F(Commits, OtherThreadsWaitForABulkLoad) {
  BulkLoader loader = must(db_.begin_bulk_load());
  must(loader.put("key", "loaded"));
  auto later = std::async(std::launch::async, [this] { return db_.put("key", "later"); });
  EXPECT_TRUE(later.wait_for(50ms) == std::future_status::timeout);
  must(loader.commit());
  must(later.get());
  EXPECT_TRUE(must(db_.get("key")) == "later");
}

TEST(Closing, UnderABulkLoadLeavesTheStoreAsItWas) {
  constexpr std::uint64_t kKeys = 30'000;
  const Options options{.memory_budget = 4 * kMiB};
  const auto original = new_faulty_drive();
  Db loaded = must(Db::open(original, options));
  const Model model = load(loaded, kKeys, 200);
  must(loaded.close());
  Random random(base_seed());
  for (auto rounds = workload_size("DELTALEAF_TEST_KILLS", 24); rounds > 0; --rounds) {
    const auto drive = original->clone(1);
    Db db = must(Db::open(drive, options));
    BulkLoader loader = must(db.begin_bulk_load());
    const std::uint64_t close_at = random.between(kKeys, 2 * kKeys);
    std::future<Status> closed;
    for (std::uint64_t i = 0; loader.put(numbered_key(i % kKeys), stamped_value(i + 1, 200)); ++i) {
      if (i == close_at) closed = std::async(std::launch::async, [&] { return db.close(); });
    }
    must_fail(loader.commit(), ErrorCode::closed);
    must(closed.get());
    require_contents(must(Db::open(drive, options)).snapshot(), model);
  }
}

}  // namespace
}  // namespace deltaleaf::test

#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "support/check.h"
#include "support/data.h"
#include "support/stores.h"
#include "support/threads.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;

/// How often the library's threads have gone to sleep, by the kernel's count.
std::uint64_t sleeps_of_library_threads() {
  std::uint64_t sleeps = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string line;
    if (!std::getline(status, line) || line.find("deltaleaf-") == std::string::npos) continue;
    while (std::getline(status, line)) {
      if (line.starts_with("voluntary_ctxt"))
        sleeps += std::stoull(line.substr(line.find(':') + 1));
    }
  }
  return sleeps;
}

class SharedRuntime : public testing::Test {
 protected:
  static constexpr std::size_t kBudget = 8 * kMiB;
  static constexpr std::size_t kValueSize = 200;

  static void put_at_random(Db& db, std::uint64_t bytes, std::uint64_t keys = 20'000) {
    Random random(bytes);
    for (std::uint64_t i = 0; i < bytes / kValueSize; ++i) {
      must(db.put(numbered_key(random.below(keys)), stamped_value(i, kValueSize), kUnsynced));
    }
  }

  Runtime runtime_ = must(Runtime::create({.memory_budget = kBudget}));
  Options options_{
      .page_size = 8192, .log_blocks = 2, .reserve_size = 64 * kKiB, .runtime = runtime_};
};

TEST_F(SharedRuntime, ManyStoresKeepTheirOwnDataWithinOneBudget) {
  constexpr unsigned kStores = 48;
  const std::uint64_t unused = runtime_.stats().memory.used;
  std::vector<Db> stores;
  std::vector<Model> models(kStores);
  for (unsigned i = 0; i < kStores; ++i) {
    options_.compression = i % 4 == 0 ? Compression::lz4 : Compression::none;
    stores.push_back(must(Db::open(new_drive(), options_)));
  }
  EXPECT_EQ(runtime_.stats().stores, kStores);
  run_threads(3, [&](unsigned thread) {
    Random random(thread);
    for (std::uint64_t i = 0; i < 24'000; ++i) {
      const std::uint64_t store = 3 * random.below(kStores / 3) + thread;
      Records& records = models[store].trees[""];
      const std::string key = numbered_key(random.below(3000));
      if (i % 8 == 0)
        require(must(stores[store].get(key)) == lookup(records, key), "a get is right");
      must(stores[store].put(key, records[key] = stamped_value(i, kValueSize), kUnsynced));
    }
  });
  std::uint64_t rebases = 0;
  for (unsigned i = 0; i < kStores; ++i) {
    rebases += stores[i].stats().rebases;
    require_contents(stores[i].snapshot(), models[i]);
  }
  EXPECT_GT(rebases, kStores);
  EXPECT_LE(runtime_.stats().threads, 11);
  EXPECT_LE(runtime_.stats().memory.peak, kBudget + kBudget / 8);
  for (Db& store : stores) must(store.verify());
  stores.clear();
  EXPECT_EQ(runtime_.stats().stores, 0);
  EXPECT_LE(runtime_.stats().memory.used, unused + 64 * kKiB);
}

TEST_F(SharedRuntime, StoresWithTheSameBlocksDoNotMeetInTheCache) {
  const TempDir dir;
  const Model model = [&] {
    Db db = must(Db::open(dir / "first", options_));
    return fill(db, 2000, 100);
  }();
  std::filesystem::copy_file(dir / "first", dir / "second");
  std::optional<Db> first = must(Db::open(dir / "first", options_));
  const Db second = must(Db::open(dir / "second", options_));
  require_contents(first->snapshot(), model);
  require_contents(second.snapshot(), model);
  EXPECT_EQ(second.stats().memory.cache, first->stats().memory.cache);
  first.reset();
  EXPECT_EQ(runtime_.stats().memory.cache, second.stats().memory.cache);
  require_contents(second.snapshot(), model);
}

TEST_F(SharedRuntime, MemoryGoesWhereTheTrafficIs) {
  Db earlier = must(Db::open(new_drive(), options_));
  Db later = must(Db::open(new_drive(), options_));
  put_at_random(earlier, 10 * kMiB, 60'000);
  // A share fades by about two thirds with each budget of writes to other stores.
  put_at_random(later, 8 * kBudget, 60'000);
  EXPECT_GT(later.stats().memory.peak, kBudget / 4);
  EXPECT_LT(earlier.stats().memory.deltas, kBudget / 16);
}

TEST_F(SharedRuntime, AStoreWhoseDeviceHangsHoldsUpNoOther) {
  std::atomic<bool> hangs = false;
  std::atomic<unsigned> hanging = 0;
  const auto slow_drive = std::make_shared<WatchedDevice>(new_drive());
  slow_drive->before_change = slow_drive->before_flush = [&] {
    if (hangs) ++hanging;
    hangs.wait(true);
    return Status{};
  };
  options_.sync_interval = 20ms;
  Db slow = must(Db::open(slow_drive, options_));
  const auto drive = new_faulty_drive();
  Db fast = must(Db::open(drive, options_));
  put_at_random(slow, kBudget);
  hangs = true;
  run_threads(2, [&](unsigned thread) {
    if (thread == 0) return put_at_random(slow, kMiB);
    const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> lets_go(
        &hangs, [](std::atomic<bool>* flag) {
          *flag = false;
          flag->notify_all();
        });
    require(eventually([&] { return hanging != 0; }), "the slow store's device is called");
    put_at_random(fast, kBudget);
    must(fast.checkpoint());
    must(fast.put("last", "unsynced", kUnsynced));
    const auto is_durable = [&] {
      return must(must(Db::open(crashed_copy(*drive), read_only({}))).get("last")).has_value();
    };
    require(eventually(is_durable, 20ms), "the other store's WAL is synced");
    must(fast.close());
  });
  must(slow.verify());
}

TEST_F(SharedRuntime, AStoreThatHasHaltedHoldsUpNoOther) {
  const auto failing = new_faulty_drive();
  Db halted = must(Db::open(failing, options_));
  Db sound = must(Db::open(new_drive(), options_));
  put_at_random(halted, kBudget);
  failing->fail_flush(1, Survival::keep_all);
  EXPECT_FALSE(halted.put("key", "value") && halted.put("key", "value"));
  ASSERT_TRUE(halted.stats().read_only);
  put_at_random(sound, kBudget);
  must(sound.verify());
}

TEST_F(SharedRuntime, AStoreWhoseWritesFailSaysSoAndHoldsUpNoLargeCommit) {
  const auto failing = new_faulty_drive();
  options_.wal = false;
  Db broken = must(Db::open(failing, options_));
  Db sound = must(Db::open(new_drive(), options_));
  failing->fail_write(1, FaultyDrive::kForever);
  Status put;
  for (std::uint64_t i = 0; put; ++i) put = broken.put(numbered_key(i), stamped_value(i, 500));
  must_fail(put, ErrorCode::io);
  WriteBatch batch;
  for (std::uint64_t i = 0; i < 2000; ++i) batch.put(numbered_key(i), stamped_value(i, 500));
  for (int i = 0; i < 4; ++i) must(sound.write(batch));
  failing->clear_faults();
  must(broken.verify());
}

TEST_F(SharedRuntime, ThreadsStartWhenNeededAndIdleStoresWakeNone) {
  EXPECT_EQ(runtime_.stats().threads, 0);
  options_.sync_interval = 10ms;
  const auto drive = new_faulty_drive();
  Db shared = must(Db::open(drive, options_));
  Db alone = must(Db::open(new_drive(), {.sync_interval = 10ms}));
  EXPECT_EQ(runtime_.stats().threads, 1);
  for (Db* db : {&shared, &alone}) must(db->put("key", "value", {.sync = false, .ttl = 1h}));
  std::uint64_t sleeps = 0;
  const auto none_woke = [&] {
    const std::uint64_t now = sleeps_of_library_threads();
    return std::exchange(sleeps, now) == now;
  };
  ASSERT_TRUE(eventually(none_woke, 1200ms));
  EXPECT_NE(sleeps, 0);

  const std::uint64_t flushes = drive->io_counts().flushes;
  must(shared.put("key", "after the sleep", kUnsynced));
  EXPECT_TRUE(eventually([&] { return drive->io_counts().flushes > flushes; }));
}

TEST_F(SharedRuntime, StoresComeAndGoBesideBusyOnes) {
  Db busy = must(Db::open(new_drive(), options_));
  std::atomic<bool> done = false;
  run_threads(
      3,
      [&](unsigned thread) {
        if (thread == 0) {
          put_at_random(busy, kBudget + kBudget / 2);
          done = true;
        }
        const auto drive = new_drive();
        for (std::uint64_t round = 0; !done; ++round) {
          Db db = must(Db::open(drive, options_));
          const Model model = fill(db, 1000, kValueSize, round);
          Cursor outlives = db.cursor();
          outlives.first();
          require_contents(db.snapshot(), model);
          must(db.close());
        }
      },
      &done);
  must(busy.verify());
}

TEST_F(SharedRuntime, AStoreKeepsItsRuntimeAlive) {
  Db db = must(Db::open(new_drive(), options_));
  runtime_ = {};
  options_.runtime = {};
  const Model model = fill(db, 1000, 100);
  require_contents(db.snapshot(), model);
  EXPECT_EQ(db.stats().memory.budget, kBudget);
  EXPECT_EQ(db.max_batch_size(), kBudget / 4);
}

TEST(RuntimeOptions, ThoseThatMakeNoSenseAreNamed) {
  must_fail(Runtime::create({.memory_budget = kMiB}), ErrorCode::invalid_argument, "4 MiB");
  must_fail(Runtime::create({.threads = 1}), ErrorCode::invalid_argument, "threads");
  EXPECT_EQ(Runtime().stats().memory.budget, 0);
}

}  // namespace
}  // namespace deltaleaf::test

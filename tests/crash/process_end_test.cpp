// What becomes of unsynced commits when their process ends without closing the store.

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "crash/child_process.h"
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class ProcessEnd : public testing::Test {
 protected:
  static constexpr std::uint64_t kKeys = 3000;

  /// The child that calls it never closes the store.
  Db& open_and_fill() const {
    static std::optional<Db>& db = *new std::optional<Db>;
    db = must(Db::open(path_, options_));
    fill(*db, kKeys, 100);
    return *db;
  }
  std::uint64_t keys_found() const {
    const Db db = must(Db::open(path_));
    must(db.verify());
    return read_records(db.cursor()).size();
  }

  TempDir dir_;
  std::filesystem::path path_ = dir_ / "store";
  Options options_{.sync_interval = std::chrono::hours(1)};
};

TEST_F(ProcessEnd, ExitKeepsThem) {
  for (const bool wal : {true, false}) {
    std::filesystem::remove(path_);
    options_.wal = wal;
    ChildProcess child([&] {
      open_and_fill();
      std::exit(0);  // NOLINT(concurrency-mt-unsafe)
    });
    EXPECT_TRUE(child.succeeds());
    EXPECT_EQ(keys_found(), kKeys);
  }
}

TEST_F(ProcessEnd, ExitKeepsThoseOfALaterHandler) {
  ChildProcess child([&] {
    static Db* db = nullptr;
    require(std::atexit([] { must(db->put("late", "value", kUnsynced)); }) == 0, "it registers");
    db = &open_and_fill();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  });
  EXPECT_TRUE(child.succeeds());
  EXPECT_EQ(keys_found(), kKeys + 1);
}

TEST_F(ProcessEnd, AnEventHandlerMayExit) {
  options_.on_event = [](const Event&) { std::exit(0); };  // NOLINT(concurrency-mt-unsafe)
  ChildProcess child([&] {
    static Db db = must(Db::open(path_, options_));
    must(db.put("the first put waits for a WAL", "value", kUnsynced));
    pause();
  });
  EXPECT_TRUE(child.succeeds());
  EXPECT_EQ(keys_found(), 1);
}

TEST_F(ProcessEnd, AChildThatExitsLeavesItsParentsStoreAlone) {
  options_.runtime = must(Runtime::create());
  Db db = must(Db::open(path_, options_));
  fill(db, 10, 100);
  const std::string before = read_file(path_);
  ChildProcess child([&] {
    must_fail(Db::open(dir_ / "other", options_), ErrorCode::closed, "runtime");
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  });
  EXPECT_TRUE(child.succeeds());
  EXPECT_TRUE(read_file(path_) == before);
}

TEST_F(ProcessEnd, AKillKeepsThemOnlyWithTheOption) {
  for (const bool survive : {false, true}) {
    std::filesystem::remove(path_);
    options_.survive_process_death = survive;
    ChildProcess child([&] {
      open_and_fill();
      kill(getpid(), SIGKILL);
    });
    EXPECT_FALSE(child.succeeds());
    EXPECT_EQ(keys_found() == kKeys, survive);
  }
  must_fail(Db::open(path_, {.wal = false, .survive_process_death = true}),
            ErrorCode::invalid_argument, "needs the WAL");
}

class HandedOver : public StoreTest {
 protected:
  HandedOver() {
    options_.survive_process_death = true;
    options_.memory_budget = 2 * kMiB;
    options_.wal_size = 0;
    recreate();
  }

  /// How many of the numbered keys are there after a crash. They must be the first ones.
  std::uint64_t survivors(Survival survival, std::uint64_t seed) const {
    const Db db = must(Db::open(crashed_copy(*drive_, survival, seed), options_));
    const Records records = read_records(db.cursor());
    require(records.empty() || number_of(records.rbegin()->first) + 1 == records.size(),
            "a prefix survives");
    return records.size();
  }
};

TEST_F(HandedOver, EachCommitOutlivesTheProcessAndEachSyncedOneThePower) {
  std::uint64_t synced = 0;
  for (std::uint64_t count = 1; count <= 1500; ++count) {
    const bool sync = random_.below(count < 1000 ? 150 : 4) == 0;
    const std::size_t size = random_.below(200) == 0 ? 6000 : random_.below(300);
    must(db_.put(numbered_key(count - 1), stamped_value(count, size), {.sync = sync}));
    if (sync) synced = count;
    if (random_.below(10) != 0) continue;
    ASSERT_EQ(survivors(Survival::keep_all, count), count);
    ASSERT_GE(survivors(Survival::random, count), synced);
  }
}

TEST_F(HandedOver, AFailedWriteOfTheRingCostsNoLaterSyncedCommit) {
  std::uint64_t count = 0;
  const auto put = [&](std::size_t size, bool sync) {
    return db_.put(numbered_key(count++), std::string(size, 'v'), {.sync = sync});
  };
  while (count < 500) must(put(10, false));
  for (int round = 0; round < 12; ++round) {
    must(db_.sync());
    must(put(2000, false));
    drive_->fail_write(1);
    must_fail(put(500, false), ErrorCode::io, "in doubt");
    must(put(2000, true));
    ASSERT_EQ(survivors(Survival::drop_all, count), count);
  }
}

TEST_F(HandedOver, TheyTakeLittleOfTheWalAndNeedNoFlush) {
  fill(db_, 1000, 100);
  const Stats before = db_.stats();
  fill(db_, 10'000, 100);
  EXPECT_LT(db_.stats().device_flushes - before.device_flushes, 30);
  EXPECT_LT(db_.stats().space.wal, 6 * kMiB);
}

}  // namespace
}  // namespace deltaleaf::test

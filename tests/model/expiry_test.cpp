#include <gtest/gtest.h>

#include <thread>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;

class Expiring : public StoreTest {
 protected:
  Expiring() {
    set_test_time(kFirstTestTime);
    recreate();
  }

  static void pass(std::chrono::milliseconds time) { set_test_time(test_time() + time); }

  void put_many(std::uint64_t count, std::size_t size, std::chrono::milliseconds ttl) {
    for (std::uint64_t i = 0; i < count; ++i) {
      must(db_.put(numbered_key(i), stamped_value(i, size), {.sync = false, .ttl = ttl}));
    }
  }
};

TEST_F(Expiring, NoReadShowsAnExpiredRecordAndASnapshotKeepsItsMoment) {
  for (const std::size_t size : {10, 10'000}) {
    const std::string value(size, 'v');
    must(db_.put("key", value, {.ttl = 500ms}));
    pass(499ms);
    EXPECT_EQ(must(db_.get("key")), value);
    const Snapshot before = db_.snapshot();
    pass(1ms);
    const std::array<std::string_view, 1> keys{"key"};
    EXPECT_EQ(must(db_.get("key")), std::nullopt);
    EXPECT_EQ(must(db_.multi_get(keys))[0], std::nullopt);
    EXPECT_EQ(must(db_.begin_transaction().get("key")), std::nullopt);
    EXPECT_TRUE(read_records(db_.cursor()).empty());
    pass(1h);
    must(db_.compact());
    EXPECT_EQ(must(before.get("key")), value);
  }
}

TEST_F(Expiring, AClockSetBackRevivesNothing) {
  must(db_.put("key", "value", {.ttl = 1s}));
  pass(2s);
  EXPECT_EQ(must(db_.get("key")), std::nullopt);
  pass(-1h);
  EXPECT_EQ(must(db_.get("key")), std::nullopt);
  EXPECT_EQ(must(db_.snapshot().get("key")), std::nullopt);
}

TEST_F(Expiring, TheNearestSettingCounts) {
  options_.ttl = 10s;
  options_.trees["short"].ttl = 1s;
  reopen();
  const Tree named = must(db_.create_tree("short"));
  must(db_.put("default", ""));
  must(db_.put("kept", "", {.ttl = kNoExpiry}));
  must(db_.put(named, "named", ""));
  WriteBatch batch;
  batch.put("own", "", 3s);
  batch.put("commit's", "");
  batch.put("at", "", {.expires_at = kFirstTestTime + 1h});
  pass(1ms);
  must(db_.write(batch, {.ttl = 5s}));
  BulkLoader loader = must(db_.begin_bulk_load());
  must(loader.put("loaded", ""));
  must(loader.commit());
  crash();
  const auto at = [](std::chrono::milliseconds time) { return kFirstTestTime + time; };
  const decltype(Model::expiries) expected{
      {{"", "default"}, at(10s)}, {{"", "own"}, at(3001ms)},      {{"", "commit's"}, at(5001ms)},
      {{"", "at"}, at(1h)},       {{"", "loaded"}, at(10'001ms)}, {{"short", "named"}, at(1s)}};
  EXPECT_EQ(read_model(db_.snapshot()).expiries, expected);
  must_fail(db_.put("key", "", {.ttl = -1s}), ErrorCode::invalid_argument, "negative");
  must_fail(db_.put("key", "", {.ttl = 1s, .expires_at = at(1s)}), ErrorCode::invalid_argument,
            "both");
}

TEST_F(Expiring, AMergeKeepsTheExpiryAndStartsAnewAfterIt) {
  must(db_.merge("early", "a", {.ttl = 1s}));
  must(db_.put("late", "a", {.ttl = 1s}));
  must(db_.checkpoint());
  must(db_.merge("early", "b", {.ttl = 1h}));
  EXPECT_EQ(must(db_.get("early")), "ab");
  pass(1s);
  must(db_.merge("late", "b"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(read_records(db_.cursor()), (Records{{"late", "b"}}));
    crash();
    must(db_.compact());
  }
}

TEST_F(Expiring, SpaceReturnsAtACheckpoint) {
  for (const auto& [count, size] : {std::pair(30'000, 100), std::pair(200, 20'000)}) {
    for (const TwigLogs logs : {TwigLogs::never, TwigLogs::always}) {
      options_.twig_logs = logs;
      recreate();
      put_many(count, size, 1h);
      put_many(count, size, 10s);
      reopen();
      must(db_.checkpoint());
      EXPECT_GT(db_.stats().space.live, 3 * kMiB);
      pass(11s);
      must(db_.checkpoint());
      EXPECT_LT(db_.stats().space.live, 64 * kKiB);
      require_intact({});
    }
  }
}

TEST_F(Expiring, ASweepLeavesAloneWhatIsNotWorthIt) {
  load(db_, 30'000, 100);
  for (std::uint64_t i = 0; i < 30'000; i += 100)
    must(db_.put(numbered_key(i), "x", {.sync = false, .ttl = 1s}));
  must(db_.checkpoint());
  const Stats before = db_.stats();
  pass(1h);
  must(db_.checkpoint());
  EXPECT_EQ(db_.stats().device_writes, before.device_writes);
}

TEST_F(Expiring, SpaceReturnsWithoutAnyCall_threads) {
  options_.flush_threads = 1;
  options_.memory_budget = 8 * kMiB;
  reopen();
  put_many(20'000, 100, 10s);
  must(db_.put("large", std::string(8 * kMiB, 'v'), {.ttl = 10s}));
  pass(1min);
  const auto in_use = [&] {
    const Stats stats = db_.stats();
    return stats.space.total - stats.space.free - stats.space.wal + stats.memory.deltas;
  };
  // The test's own time limit ends it if the space never comes.
  while (in_use() > kMiB) std::this_thread::sleep_for(20ms);
  EXPECT_GE(db_.stats().records_expired, 20'000);
}

TEST_F(Expiring, ARecordThatIsRenewedDuringAReadIsFound) {
  std::function<void()> while_reading;
  options_.clock = [&] {
    if (while_reading) std::exchange(while_reading, {})();
    return test_time();
  };
  reopen();
  must(db_.put("lease", "old", {.ttl = 1s}));
  while_reading = [&] {
    must(db_.put("lease", "new", {.ttl = 1h}));
    pass(2s);
  };
  EXPECT_EQ(must(db_.get("lease")), "new");
  must(db_.close());
}

TEST_F(Expiring, AFullDeviceTakesPutsAgain) {
  db_ = must(Db::open(
      must(EmulatedDrive::create({.packing = {.codec = Codec::none}, .fixed_blocks = 6000})),
      with_test_rules({.memory_budget = 2 * kMiB, .flush_threads = 0})));
  Status status;
  for (int i = 0; status; ++i) {
    status = db_.put(numbered_key(random_.next()), stamped_value(i, 200),
                     {.sync = false, .ttl = i % 4 == 0 ? kNoExpiry : 1s});
  }
  must_fail(status, ErrorCode::no_space);
  pass(1min);
  for (int i = 0; i < 3; ++i) must(db_.checkpoint());
  for (int i = 0; i < 5000; ++i)
    must(db_.put(numbered_key(random_.next()), stamped_value(i, 200), kUnsynced));
  must(db_.verify());
}

TEST_F(Expiring, RecordsWithoutItPayNoByte) {
  const auto bytes_of_fill = [&] {
    fill(db_, 5000, 50);
    must(db_.compact());
    return db_.stats().page_bytes;
  };
  const std::uint64_t plain = bytes_of_fill();
  recreate();
  must(db_.put("gone", "", {.ttl = 1ms}));
  pass(1ms);
  EXPECT_EQ(bytes_of_fill(), plain);
}

}  // namespace
}  // namespace deltaleaf::test

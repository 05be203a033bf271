#include "support/checked_cursor.h"
#include "support/store_fixture.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

using Cursors = StoreTest;

TEST_F(Cursors, RemovingWhileIteratingVisitsEveryKeyOnce) {
  const Model model = fill(db_, 20'000, 100);
  auto expected = model.trees.at("").begin();
  Cursor cursor = db_.cursor();
  for (cursor.first(); cursor.valid(); cursor.next(), ++expected) {
    must(db_.remove(cursor.key(), kUnsynced));
    must(db_.remove(numbered_key(number_of(cursor.key()) + 1), kUnsynced));
    require(cursor.key() == expected->first && cursor.value() == expected->second,
            "a cursor's views outlast writes");
  }
  must(cursor.status());
  EXPECT_TRUE(expected == model.trees.at("").end());
  require_intact({});
}

TEST_F(Cursors, SeekingAndTurningRoundWorkAtEveryKeyAndInEveryGap) {
  const Model model = fill(db_, 3000, 100);
  must(db_.checkpoint());
  CheckedCursor cursor(db_.cursor(), {}, model.trees.at(""));
  for (std::uint64_t number = 0; number <= 3000; ++number) {
    for (const std::string& key : {numbered_key(number), numbered_key(number) + '\0'}) {
      cursor.seek(key);
      cursor.prev();
      cursor.next();
      cursor.seek_for_prev(key);
      cursor.next();
      cursor.prev();
    }
  }
  cursor.seek("\xff");
  cursor.prev();
  cursor.seek_for_prev("");
  cursor.next();
}

TEST_F(Cursors, BothEndsAreFoundOverEmptiedLeaves) {
  Model model = fill(db_, 4000, 100);
  must(db_.checkpoint());
  Records& records = model.trees[""];
  const auto check_ends = [&] {
    CheckedCursor cursor(db_.cursor(), {}, records);
    cursor.last();
    cursor.prev();
    cursor.first();
    cursor.next();
  };
  for (int round = 1; !records.empty(); ++round) {
    for (int i = 0; i < 250; ++i) {
      const auto victim = i % 2 == 0 ? records.begin() : std::prev(records.end());
      must(db_.remove(victim->first, kUnsynced));
      records.erase(victim);
    }
    check_ends();
    if (round % 4 == 0) must(db_.checkpoint());
    check_ends();
  }
}

TEST_F(Cursors, AScanAcrossAMillionRemovedKeysCostsWhatTheLiveOnesDo) {
  constexpr std::uint64_t kKeys = 1'000'100;
  options_.memory_budget = 8 * kMiB;
  options_.wal = false;
  recreate();
  for (std::uint64_t i = 0; i < kKeys; ++i) must(db_.put(numbered_key(i), "value", kUnsynced));
  must(db_.checkpoint());
  for (std::uint64_t i = 0; i < kKeys; ++i) {
    if (i % 10'001 != 0) must(db_.remove(numbered_key(i), kUnsynced));
  }
  must(db_.checkpoint());
  reopen();
  const auto bytes = bytes_read_by([&] { EXPECT_EQ(read_records(db_.cursor()).size(), 100); });
  EXPECT_LE(bytes, 256 * kKiB) << "the removed keys took more than 10 MiB";
}

TEST_F(Cursors, AScanFarLargerThanTheBudgetStaysInsideIt) {
  const Model model = fill(db_, 30'000, 500);
  reopen();
  require_contents(db_.snapshot(), model);
  std::uint64_t count = 0;
  Cursor cursor = db_.cursor();
  for (cursor.last(); cursor.valid(); cursor.prev()) ++count;
  must(cursor.status());
  EXPECT_EQ(count, 30'000);
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget);
}

TEST_F(Cursors, AScanLeavesTheHotKeysInTheCache) {
  options_.memory_budget = 2 * kMiB;
  recreate();
  const Model model = fill(db_, 30'000, 500);
  reopen();
  const auto read_hot_keys = [&] {
    for (std::uint64_t i = 0; i < 30'000; i += 2000) EXPECT_TRUE(must(db_.get(numbered_key(i))));
  };
  for (int i = 0; i < 3; ++i) read_hot_keys();
  require_contents(db_.snapshot(), model);
  EXPECT_EQ(bytes_read_by(read_hot_keys), 0);
}

TEST_F(Cursors, AReadErrorStopsTheScanAndSeekingClearsIt) {
  const Model model = fill(db_, 20'000, 100);
  reopen();
  Cursor cursor = db_.cursor();
  cursor.first();
  drive_->fail_read(1, FaultyDrive::kForever);
  while (cursor.valid()) cursor.next();
  must_fail(cursor.status(), ErrorCode::io);
  drive_->clear_faults();
  EXPECT_TRUE(read_records(std::move(cursor)) == model.trees.at(""));
}

TEST_F(Cursors, ALargeValueIsReadOnlyWhenAskedFor) {
  fill(db_, 20, kMiB);
  reopen();
  Cursor cursor = db_.cursor();
  const auto bytes = bytes_read_by([&] {
    for (cursor.first(); cursor.valid(); cursor.next()) EXPECT_EQ(cursor.key().size(), 8);
  });
  EXPECT_LT(bytes, kMiB);
}

TEST_F(Cursors, AScanReadsAheadByNoMoreThanItHasUsed) {
  options_.memory_budget = 8 * kMiB;
  fill(db_, 30'000, 500);
  for (const unsigned threads : {0U, 1U}) {
    options_.flush_threads = threads;
    for (const std::uint64_t leaves : {1U, 3U, 6U, 12U, 50U}) {
      reopen();
      Cursor cursor = db_.cursor();
      cursor.first();
      const Stats first = db_.stats();
      while (db_.stats().cache_misses < first.cache_misses + leaves) cursor.next();
      must(db_.close());
      // One more may be a twig.
      EXPECT_LE(db_.stats().device_reads - first.device_reads, 2 * leaves + 1) << leaves;
    }
  }
}

TEST_F(Cursors, MultiGetAndScansBatchTheirReads) {
  options_.memory_budget = 8 * kMiB;
  const Model model = fill(db_, 30'000, 500);
  must(db_.close());
  const auto device = std::make_shared<WatchedDevice>(drive_);
  const Db db = must(Db::open(device, options_));
  std::vector<std::string> keys;
  for (std::uint64_t i = 0; i < 64; ++i) keys.push_back(numbered_key(i * 37 % 64 * 400));

  const std::uint64_t at_open = device->read_calls();
  const auto values = must(db.multi_get(std::vector<std::string_view>(keys.begin(), keys.end())));
  for (std::size_t i = 0; i < keys.size(); ++i)
    require_value(keys[i], values[i], model.trees.at(""));
  const std::uint64_t after_get = device->read_calls();
  EXPECT_LE(after_get - at_open, keys.size() / 2) << "each key has its own leaf";
  require_contents(db.snapshot(), model);
  EXPECT_LE(device->read_calls() - after_get, db.stats().leaves / 4);
}

}  // namespace
}  // namespace deltaleaf::test

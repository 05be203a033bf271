#include "support/store_fixture.h"
#include "support/threads.h"

namespace deltaleaf::test {
namespace {

/// Sixteen budgets of data in pages of several blocks, and a cache that is full.
class PointReads : public StoreTest {
 protected:
  static constexpr std::uint64_t kRecords = 40'000;

  void SetUp() override {
    options_.page_size = 16 * kKiB;
    options_.log_blocks = 4;
    recreate();
    model_ = fill(db_, kRecords, 200);
    must(db_.checkpoint());
    blocks_for_each_read();
  }

  void read(std::uint64_t number) {
    const std::string key = numbered_key(number);
    require(must(db_.get(key)) == model_.trees[""].at(key), "a read gives the last value");
  }
  void change(std::uint64_t number) {
    const std::string key = numbered_key(number);
    must(db_.put(key, model_.trees[""][key] = random_.bytes(200), kUnsynced));
  }

  double blocks_for_each_read(int reads = 2000) {
    const std::uint64_t bytes = bytes_read_by([&] {
      for (int i = 0; i < reads; ++i) read(random_.below(kRecords));
    });
    return static_cast<double>(bytes) / kBlockSize / reads;
  }

  Model model_;
};

TEST_F(PointReads, PassOverAShortLogThatLacksTheKey) {
  for (int i = 0; i < 3000; ++i) change(random_.below(kRecords));
  must(db_.checkpoint());
  blocks_for_each_read();
  EXPECT_LT(blocks_for_each_read(), 1.6);
}

TEST_F(PointReads, ReadALongLogOrAFrameButNotBoth) {
  options_.memory_budget = kMiB;
  reopen();
  for (int i = 0; i < 20'000; ++i) change(random_.below(kRecords));
  for (std::uint64_t number = 0; number < kRecords; number += 50) {
    must(db_.remove(numbered_key(number), kUnsynced));
    change(number);
    must(db_.remove(numbered_key(number) + "x", kUnsynced));
  }
  reopen();
  const double at_first = blocks_for_each_read(200);
  blocks_for_each_read(4000);
  EXPECT_LT(blocks_for_each_read(), 0.7 * at_first);

  // A filter that is in the cache must not hide what joins the log later.
  for (int i = 0; i < 3000; ++i) change(random_.below(kRecords));
  must(db_.checkpoint());
  blocks_for_each_read();
}

TEST_F(PointReads, OfMissingKeysSoonNeedNoDevice) {
  options_.memory_budget = kMiB;
  reopen();
  const auto missing_key = [](std::uint64_t number) { return numbered_key(number) + "x"; };
  const auto look = [&] {
    for (int i = 0; i < 5000; ++i) {
      require(!must(db_.get(missing_key(random_.below(kRecords)))), "the key is missing");
    }
  };
  look();
  look();
  EXPECT_LT(bytes_read_by(look), 500 * kBlockSize);

  // Pages keep their filters while their logs grow, and a batch may need a page and a log.
  std::vector<std::string> keys;
  for (std::uint64_t number = 0; number < kRecords; number += 20) {
    const std::string& key = keys.emplace_back(missing_key(number));
    must(db_.put(key, model_.trees[""][key] = "late", kUnsynced));
    keys.push_back(numbered_key(number + 1));
  }
  must(db_.checkpoint());
  const auto values = must(db_.multi_get(std::vector<std::string_view>(keys.begin(), keys.end())));
  for (std::size_t i = 0; i < keys.size(); ++i) {
    ASSERT_EQ(values[i], model_.trees[""].at(keys[i]));
    ASSERT_EQ(must(db_.get(keys[i])), values[i]);
  }
}

TEST_F(PointReads, ManyAtOnceStayWithinTheBudget) {
  options_.memory_budget = 2 * kMiB;
  reopen();
  blocks_for_each_read();
  run_threads(8, [&](unsigned thread) {
    std::vector<std::string> keys;
    for (std::uint64_t number = thread; number < kRecords; number += 101) {
      keys.push_back(numbered_key(number));
    }
    const auto values =
        must(db_.multi_get(std::vector<std::string_view>(keys.begin(), keys.end())));
    for (std::size_t i = 0; i < keys.size(); ++i) {
      require(values[i] == model_.trees.at("").at(keys[i]), "a read gives the last value");
    }
  });
  EXPECT_LT(db_.stats().memory.peak, options_.memory_budget + 256 * kKiB);
}

TEST_F(PointReads, ACachedRecordOutlastsItsNeighboursChangesButNotItsOwn) {
  constexpr std::uint64_t kHot = kRecords / 2;
  for (int i = 0; i < 3; ++i) read(kHot);
  change(kHot + 1);
  change(kHot - 1);
  must(db_.checkpoint());
  const std::uint64_t misses = db_.stats().cache_misses;
  read(kHot);
  EXPECT_EQ(db_.stats().cache_misses, misses);
  for (int round = 0; round < 30; ++round) {
    change(kHot);
    must(db_.checkpoint());
    for (int i = 0; i < 3; ++i) read(kHot);
  }
}

TEST_F(PointReads, TakeAboutOneBlockOnceCompactHasFoldedTheLogs) {
  for (int i = 0; i < 20'000; ++i) change(random_.below(kRecords));
  must(db_.checkpoint());
  const double with_logs = blocks_for_each_read();

  const Snapshot before = db_.snapshot();
  const Model old_model = model_;
  for (int i = 0; i < 500; ++i) change(random_.below(kRecords));
  must(db_.compact());
  blocks_for_each_read();
  EXPECT_LT(blocks_for_each_read(), std::min(1.3, with_logs));
  require_contents(before, old_model);
  require_intact(model_);
}

TEST_F(PointReads, HotKeysStayCachedThoughTheirLeavesWouldNotFit) {
  constexpr std::uint64_t kStride = 250;
  const auto read_hot_keys = [&] {
    for (std::uint64_t number = 0; number < kRecords; number += kStride) read(number);
  };
  for (int i = 0; i < 20; ++i) read_hot_keys();
  const std::uint64_t misses = db_.stats().cache_misses;
  read_hot_keys();
  EXPECT_LT(db_.stats().cache_misses - misses, kRecords / kStride / 10);

  for (std::uint64_t number = 0; number < kRecords; number += kStride) change(number);
  must(db_.checkpoint());
  read_hot_keys();
}

TEST_F(PointReads, AHotMissingKeyIsCachedUntilItIsWritten) {
  const std::string key = numbered_key(kRecords / 2) + "x";
  const auto look = [&] { require(!must(db_.get(key)), "the key is missing"); };
  for (int i = 0; i < 3; ++i) look();
  EXPECT_EQ(bytes_read_by(look), 0);

  must(db_.put(key, "there"));
  must(db_.checkpoint());
  EXPECT_EQ(must(db_.get(key)), "there");
}

TEST_F(PointReads, CompactIsRefusedInsideTheThreadsOwnBulkLoad) {
  const BulkLoader loader = must(db_.begin_bulk_load());
  must_fail(db_.compact(), ErrorCode::locked);
}

}  // namespace
}  // namespace deltaleaf::test

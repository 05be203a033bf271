#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

/// Default options but for the budget, which is 1/128 of the data.
class DwarfedStore : public StoreTest {
 protected:
  static constexpr std::uint64_t kKeys = 512 * 1024;
  static constexpr std::size_t kValueSize = 120;

  DwarfedStore() {
    options_ = {.memory_budget = kMinMemoryBudget, .flush_threads = 0};
    recreate();
    model_ = load(db_, kKeys, kValueSize);
  }

  void overwrite(std::uint64_t count, std::uint64_t keys = kKeys) {
    while (count-- > 0) {
      const std::string key = numbered_key(random_.below(keys));
      must(db_.put(key, records()[key] = stamped_value(count, kValueSize), kUnsynced));
    }
  }
  std::uint64_t reads_for(const std::function<void()>& work) const {
    const std::uint64_t before = db_.stats().device_reads;
    work();
    return db_.stats().device_reads - before;
  }
  [[nodiscard]] bool has_logged_deltas(std::uint64_t key) const {
    return !must(db_.inspect(Tree{}, numbered_key(key))).twig_log.empty();
  }
  Records& records() { return model_.trees[""]; }

  Model model_;
};

TEST_F(DwarfedStore, TwigLogsSaveMostOfTheRequestsOfRandomWrites) {
  const auto requests_for_writes = [&] {
    overwrite(20'000);
    const Stats before = db_.stats();
    overwrite(60'000);
    const Stats after = db_.stats();
    return after.device_reads + after.device_writes - before.device_reads - before.device_writes;
  };
  const std::uint64_t with_logs = requests_for_writes();
  EXPECT_GT(db_.stats().twig_log_appends, 4 * db_.stats().twig_log_drains);
  EXPECT_GT(db_.stats().twig_log_drains, 0);
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget + 256 * kKiB);

  options_.twig_logs = TwigLogs::never;
  reopen();
  EXPECT_LT(2 * with_logs, requests_for_writes());
  EXPECT_EQ(db_.stats().twig_log_appends, 0);
  require_intact(model_);
}

TEST_F(DwarfedStore, LookupsAndShortScansHaveABoundOnTheirReads) {
  overwrite(30'000);
  // One key is then in every block of its twig's log.
  for (int i = 0; i < 10; ++i) {
    overwrite(1, 1);
    must(db_.checkpoint());
  }
  must(db_.close());
  db_ = must(Db::open(drive_, read_only(options_)));
  constexpr std::uint64_t kLookups = 3000;
  std::uint64_t total = 0;
  for (std::uint64_t i = 0; i < kLookups; ++i) {
    const std::string key = numbered_key(i == 0 ? 0 : random_.below(kKeys));
    const std::uint64_t reads = reads_for([&] { EXPECT_EQ(must(db_.get(key)), records()[key]); });
    ASSERT_LE(reads, 4);
    total += reads;
  }
  EXPECT_LE(total, kLookups * 22 / 10);
  for (int i = 0; i < 300; ++i) {
    auto expected = records().find(numbered_key(random_.below(kKeys - 10)));
    const auto scan = [&] {
      Cursor cursor = db_.cursor();
      cursor.seek(expected->first);
      for (int step = 0; step < 10; ++step, ++expected, cursor.next()) {
        ASSERT_EQ(cursor.value(), expected->second);
      }
    };
    // It may cross into a second leaf, and a second twig.
    ASSERT_LE(reads_for(scan), 8);
  }
}

TEST_F(DwarfedStore, AHotRangeGoesStraightToItsLeaves) {
  overwrite(40'000, 3000);
  EXPECT_GT(db_.stats().log_appends, 100);
  EXPECT_EQ(db_.stats().twig_log_appends, 0);
}

TEST_F(DwarfedStore, AmpleMemoryUsesNoTwigLog) {
  options_.memory_budget = 3 * kMiB;
  reopen();
  for (int i = 0; i < 3; ++i) {
    overwrite(10'000);
    must(db_.checkpoint());
  }
  EXPECT_EQ(db_.stats().twig_log_appends, 0);
}

TEST_F(DwarfedStore, WithMemoryOfAThirtySecondLogsHalveTheRequestsAndAddNoWear) {
  options_.memory_budget = 2 * kMiB;
  options_.wal = false;
  const auto requests_and_wear = [&](TwigLogs logs) {
    options_.twig_logs = logs;
    reopen();
    overwrite(kKeys / 2);
    const Stats before = db_.stats();
    const std::uint64_t worn = drive_->counters().physical_bytes_written;
    overwrite(kKeys / 2);
    const Stats after = db_.stats();
    return std::pair(
        after.device_reads + after.device_writes - before.device_reads - before.device_writes,
        drive_->counters().physical_bytes_written - worn);
  };
  const auto [requests_without, wear_without] = requests_and_wear(TwigLogs::never);
  const auto [requests, wear] = requests_and_wear(TwigLogs::automatic);
  EXPECT_LT(2 * requests, requests_without);
  EXPECT_LT(wear, wear_without);
  require_intact(model_);
}

TEST_F(DwarfedStore, WithMemoryOfAThirtySecondReadersKeepLogsAway) {
  options_.memory_budget = 2 * kMiB;
  reopen();
  for (int i = 0; i < 20'000; ++i) {
    overwrite(4);
    must(db_.get(numbered_key(random_.below(kKeys))));
  }
  EXPECT_EQ(db_.stats().twig_log_appends, 0);
  overwrite(80'000);
  EXPECT_GT(db_.stats().twig_log_appends, 0);
}

TEST_F(DwarfedStore, ReadersGetRidOfALogThatTheyKeepMeeting) {
  for (int i = 0; i < 3; ++i) {
    overwrite(20, 100);
    must(db_.checkpoint());
  }
  ASSERT_TRUE(has_logged_deltas(0));
  for (int i = 0; i < 20'000; ++i) must(db_.get(numbered_key(random_.below(100))));
  // Without threads, the next writer does the work.
  must(db_.put(numbered_key(kKeys), records()[numbered_key(kKeys)] = "last"));
  EXPECT_FALSE(has_logged_deltas(0));
  require_intact(model_);
}

TEST_F(DwarfedStore, SnapshotsVerifyAndCompactSeeTheLogs) {
  overwrite(10'000);
  const Model then = model_;
  std::optional snapshot = db_.snapshot();
  for (std::uint64_t i = 0; i < 5000; ++i) {
    const std::string gone = numbered_key(random_.below(kKeys));
    records().erase(gone);
    must(db_.remove(gone, kUnsynced));
    const std::string added = numbered_key(random_.below(kKeys)) + "+";
    must(db_.put(added, records()[added] = "new", kUnsynced));
  }
  require_contents(*snapshot, then);
  snapshot.reset();
  VerifyReport report;
  must(db_.verify(report));
  EXPECT_EQ(report.records, records().size());

  const auto count_logged = [&] {
    int count = 0;
    for (std::uint64_t key = 0; key < kKeys; key += kKeys / 100)
      count += int{has_logged_deltas(key)};
    return count;
  };
  EXPECT_GT(count_logged(), 10);
  must(db_.compact());
  EXPECT_EQ(count_logged(), 0);
  require_intact(model_);
}

TEST_F(DwarfedStore, ShrinkMovesLeavesWhoseDeltasWaitInLogs) {
  overwrite(20'000);
  must(db_.remove_range({numbered_key(0), numbered_key(kKeys / 4 * 3)}));
  records().erase(records().begin(), records().find(numbered_key(kKeys / 4 * 3)));
  must(db_.shrink());
  EXPECT_LE(db_.stats().space.total, db_.stats().space.live / 10 * 11);
  require_intact(model_);
}

TEST_F(DwarfedStore, ARemovedLargeValueDoesNotWaitInALog) {
  const std::string key = numbered_key(50) + "large";
  must(db_.put(key, std::string(8 * kMiB, 'x')));
  for (int i = 0; i < 3; ++i) {
    overwrite(20, 100);
    must(db_.checkpoint());
  }
  ASSERT_TRUE(has_logged_deltas(0));
  const std::uint64_t before = db_.stats().space.live;
  must(db_.remove(key));
  must(db_.checkpoint());
  EXPECT_LE(db_.stats().space.live, before - 7 * kMiB);
}

}  // namespace
}  // namespace deltaleaf::test

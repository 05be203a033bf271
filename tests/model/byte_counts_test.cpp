#include <iostream>
#include <set>

#include "support/store_fixture.h"
#include "support/superblock_fields.h"

namespace deltaleaf::test {
namespace {

/// The default options on a compressing drive, with incompressible values.
class PhysicalBytes : public testing::Test {
 protected:
  /// What `work` writes, divided by `user_bytes`.
  double amplification_of(std::uint64_t user_bytes, const std::function<void()>& work) const {
    const std::uint64_t before = drive_->counters().physical_bytes_written;
    work();
    const double ratio = static_cast<double>(drive_->counters().physical_bytes_written - before) /
                         static_cast<double>(user_bytes);
    std::cout << "physical bytes / user bytes = " << ratio << '\n';
    return ratio;
  }

  Random random_{1};
  std::shared_ptr<EmulatedDrive> drive_ = must(EmulatedDrive::create());
  Db db_ = must(Db::open(drive_));
};

TEST_F(PhysicalBytes, ABulkLoadWritesItsRecordsOnce) {
  constexpr std::uint64_t kRecords = 32 * kMiB / 128;
  const double ratio = amplification_of(kRecords * 128, [&] {
    BulkLoader loader = must(db_.begin_bulk_load());
    for (std::uint64_t i = 0; i < kRecords; ++i) {
      const std::uint64_t stride = UINT64_MAX / kRecords;
      must(loader.put(numbered_key(i * stride + random_.below(stride)), random_.bytes(120)));
    }
    must(loader.commit());
    must(db_.close());
  });
  EXPECT_LE(ratio, 1.1);
}

TEST(BulkLoadMemory, DoesNotGrowWithTheTwigsThatItLeavesBehind) {
  const auto peak_for = [](std::uint64_t records) {
    Db db = must(Db::open(new_drive(), {.memory_budget = 8 * kMiB, .flush_threads = 0}));
    BulkLoader loader = must(db.begin_bulk_load());
    // Long separators make many twigs of little data.
    const std::string prefix(300, 'k');
    const std::string value(2000, 'v');
    for (std::uint64_t i = 0; i < records; ++i) must(loader.put(prefix + numbered_key(i), value));
    must(loader.commit());
    return db.stats().memory.peak;
  };
  EXPECT_LE(peak_for(40'000), peak_for(4000) + 192 * kKiB);
}

TEST_F(PhysicalBytes, LargeValuesAreWrittenOnceWithTheWalOn) {
  const double ratio = amplification_of(64 * (kMiB + 8), [&] {
    for (std::uint64_t i = 0; i < 64; ++i) {
      must(db_.put(numbered_key(random_.below(48)), random_.bytes(kMiB)));
      if (i % 8 == 0) must(db_.checkpoint());
    }
    must(db_.close());
  });
  EXPECT_LE(ratio, 1.1);
}

TEST_F(PhysicalBytes, ASyncedCommitCostsLittleMoreThanItsRecord) {
  must(db_.put("first", "The first commit also sets up the WAL."));
  const Stats before = db_.stats();
  const double ratio = amplification_of(std::uint64_t{2000} * 128, [&] {
    for (int i = 0; i < 2000; ++i) must(db_.put(random_.bytes(8), random_.bytes(120)));
  });
  EXPECT_LE(ratio, 1.5);
  EXPECT_EQ(db_.stats().written.wal - before.written.wal, 2000 * kBlockSize);
}

using BlockCounts = StoreTest;

TEST_F(BlockCounts, RangeRemovalReadsNoLeafInsideTheRange) {
  Model model = fill(db_, 40'000, 200);
  const std::string begin = numbered_key(1000);
  const std::string end = numbered_key(39'000);
  must(db_.checkpoint());
  std::set<std::uint64_t> inside;
  // The leaves at the range's edges are read, and may be merged with their neighbours.
  for (std::uint64_t i = 1500; i < 38'500; i += 20) {
    inside.insert(must(db_.inspect(Tree{}, numbered_key(i))).page.block);
  }
  reopen();

  std::size_t reads_inside = 0;
  drive_->set_observer([&](const IoEvent& event) {
    if (event.kind == IoKind::read) reads_inside += inside.erase(event.block);
  });
  must(db_.remove_range({begin, end}));
  drive_->set_observer({});
  EXPECT_EQ(reads_inside, 0);
  EXPECT_GT(inside.size(), 200);
  model.apply({{Change::Kind::remove_range, "", begin, end}});
  require_intact(model);
}

TEST_F(BlockCounts, RangeRemovalFreesLargeValues) {
  fill(db_, 300, 50'000);
  must(db_.checkpoint());
  must(db_.remove_range({}));
  must(db_.checkpoint());
  EXPECT_LT(db_.stats().space.live, 200 * kKiB);
  require_intact({});
}

/// Starts cold, with nothing but what opening the store has read.
class BlindWrites : public BlockCounts {
 protected:
  /// Requires that `write` reads only the branches above its key, each for the first time.
  void require_blind(const std::function<void()>& write) {
    // The first write that needs space may also load the free map.
    const std::set free_map{free_map_index(*drive_), first_free_map_page(*drive_)};
    std::vector<std::uint64_t> blocks;
    drive_->set_observer([&](const IoEvent& event) {
      for (std::uint64_t at = 0; event.kind == IoKind::read && at < event.count; ++at) {
        if (!free_map.contains(event.block + at)) blocks.push_back(event.block + at);
      }
    });
    write();
    drive_->set_observer({});
    std::string levels;
    for (const auto block : blocks)
      levels += " " + std::to_string(stored_number(*drive_, block, 0, 1));
    require(blocks.size() <= root_level(*drive_),
            "a write reads no more than its branches, but it read levels" + levels);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      // An inner node starts with its level, and the lowest branches have level 1.
      require(stored_number(*drive_, blocks[i], 0, 1) == blocks.size() - i,
              "a write reads no twig and no leaf");
      require(branches_read_.insert(blocks[i]).second, "a branch is read once");
    }
  }

  std::set<std::uint64_t> branches_read_;
};

TEST_F(BlindWrites, ABlindWriteReadsNothing) {
  fill(db_, 40'000, 200);
  reopen();
  for (int i = 0; i < 50; ++i) {
    require_blind([&] { must(db_.put(numbered_key(random_.below(40'000)), "value", kUnsynced)); });
    require_blind([&] {
      Transaction transaction = db_.begin_transaction();
      must(transaction.remove(numbered_key(random_.below(40'000))));
      must(transaction.commit(kUnsynced));
    });
  }
  EXPECT_LE(branches_read_.size(), 1) << "this tree's only branch is its root";
}

TEST_F(BlindWrites, InADeepTreeReadOnlyTheBranchesAboveTheirKeys) {
  options_ = {.memory_budget = 8 * kMiB, .page_size = 4 * kKiB, .flush_threads = 0};
  recreate();
  // Long separators make many levels.
  const auto key = [](std::uint64_t index) { return std::string(1000, '.') + numbered_key(index); };
  for (std::uint64_t i = 0; i < 2000; ++i) must(db_.put(key(i), random_.bytes(500), kUnsynced));
  reopen();
  ASSERT_GT(root_level(*drive_), 1);
  for (int i = 0; i < 200; ++i) {
    require_blind([&] { must(db_.put(key(random_.below(2000)), "value", kUnsynced)); });
  }
  EXPECT_GT(branches_read_.size(), 1);
}

TEST_F(BlockCounts, RecoveryReadsFollowTheWalAndNotTheStore) {
  options_ = {.memory_budget = 4 * kMiB, .flush_threads = 0};
  const auto blocks_read_at_open = [&](std::uint64_t records) {
    recreate();
    fill(db_, records, 120);
    reopen();
    for (int i = 0; i < 500; ++i) {
      must(db_.put(numbered_key(random_.below(records)), random_.bytes(120)));
    }
    drive_ = crashed_copy(*drive_);
    const auto bytes = bytes_read_by([&] { db_ = must(Db::open(drive_, options_)); });
    std::cout << records << " records: " << bytes / kBlockSize << " blocks read at open\n";
    return bytes / kBlockSize;
  };
  const std::uint64_t small = blocks_read_at_open(40'000);
  EXPECT_GE(small, 500) << "the WAL holds a block for each commit";
  EXPECT_LT(blocks_read_at_open(400'000), 2 * small);
}

TEST_F(BlockCounts, WithoutAWalACheckpointOfEveryLeafIsSpreadOverManyChanges) {
  constexpr std::uint64_t kRecords = 60'000;
  options_ = {
      .memory_budget = kMiB, .wal = false, .flush_threads = 0, .twig_logs = TwigLogs::never};
  recreate();
  fill(db_, kRecords, 500);
  const Stats before = db_.stats();
  for (std::uint64_t i = 0; i < kRecords; ++i) {
    must(db_.put(numbered_key(random_.below(kRecords)), random_.bytes(500), kUnsynced));
  }
  const std::uint64_t checkpoints = db_.stats().checkpoints - before.checkpoints;
  EXPECT_GE(checkpoints, 2) << "garbage must still be freed";
  EXPECT_LE(checkpoints, 5);
}

TEST_F(BlockCounts, StatsAgreeWithTheDrive) {
  fill(db_, 20'000, 100);
  for (int i = 0; i < 3000; ++i)
    must(db_.put(numbered_key(random_.below(20'000)), "ab", kUnsynced));
  must(db_.put("large", random_.bytes(100'000)));
  must(db_.checkpoint());
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(must(db_.get(numbered_key(7))));

  const Stats stats = db_.stats();
  const Stats::Written& written = stats.written;
  const EmulatorCounters drive = drive_->counters();
  EXPECT_EQ(written.log + written.page + written.large_value + written.wal + written.metadata,
            drive.host_bytes_written);
  EXPECT_EQ(written.large_value, 25 * kBlockSize);
  EXPECT_EQ(stats.device_bytes_read, drive.host_bytes_read);
  EXPECT_EQ(stats.device_flushes, drive.flushes);
  EXPECT_EQ(stats.commits, 23'001);
  EXPECT_EQ(stats.user_bytes, 20'000 * 108 + 3000 * 10 + 100'005);
  EXPECT_EQ(stats.space.total, drive_->block_count() * kBlockSize);
  for (const std::uint64_t count :
       {written.log, written.page, written.wal, written.metadata, stats.log_appends, stats.rebases,
        stats.checkpoints, stats.cache_hits, stats.cache_misses, stats.memory.used}) {
    EXPECT_GT(count, 0);
  }
  VerifyReport report;
  must(db_.verify(report));
  EXPECT_EQ(report.leaves, stats.leaves);
  EXPECT_EQ(report.records, 20'001);
  EXPECT_EQ(report.large_values, 1);
}

// Pages end between the groups, where a few bytes part the keys, and not within one.
TEST(LongKeys, DoNotSwellTheInnerNodes) {
  Options options = tiny_options();
  options.memory_budget = kMiB;
  Db db = must(Db::open(new_drive(), options));
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const std::string group = numbered_key(random.below(2000)) + std::string(1000, 'g');
    must(db.put(group + numbered_key(random.next()), "", kUnsynced));
  }
  VerifyReport report;
  must(db.verify(report));
  EXPECT_LT(report.inner_nodes * 25, report.leaves);
}

}  // namespace
}  // namespace deltaleaf::test

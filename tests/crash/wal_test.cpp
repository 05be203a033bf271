#include <set>

#include "support/coarse_trims.h"
#include "support/store_fixture.h"
#include "support/superblock_fields.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

class Wal : public StoreTest {
 protected:
  /// Commits key `number`, synced, and returns the block that its record went to.
  std::uint64_t commit(std::uint64_t number) {
    const std::string value = random_.bytes(100);
    std::uint64_t block = 0;
    drive_->set_observer([&](const IoEvent& event) {
      const std::string_view bytes(reinterpret_cast<const char*>(event.data.data()),
                                   event.data.size());
      if (bytes.find(value) != std::string_view::npos) block = event.block;
    });
    const Status status = db_.put(numbered_key(number), value);
    drive_->set_observer({});
    must(status);
    require(block != 0, "a synced commit is written before it returns");
    model_.trees[""][numbered_key(number)] = value;
    return block;
  }

  std::vector<std::uint64_t> commit_ten() {
    std::vector<std::uint64_t> blocks(10);
    for (std::uint64_t i = 0; i < blocks.size(); ++i) blocks[i] = commit(i);
    return blocks;
  }

  Model model_;
};

TEST_F(Wal, EachSyncedCommitHasItsOwnBlock) {
  const std::vector<std::uint64_t> blocks = commit_ten();
  EXPECT_EQ(std::set(blocks.begin(), blocks.end()).size(), 10);
}

// Each such sync would wait for the file system's journal.
TEST_F(Wal, InAFileFewSyncsGoToBlocksThatWereNeverWritten) {
  const auto drive = new_faulty_drive();
  Db db = must(Db::open(std::make_shared<CoarseTrims>(drive), {.flush_threads = 0}));
  std::set<std::uint64_t> written;
  std::uint64_t writes_to_new_blocks = 0;
  drive->set_observer([&](const IoEvent& event) {
    if (event.kind != IoKind::write) return;
    const std::size_t before = written.size();
    for (std::uint64_t i = 0; i < event.count; ++i) written.insert(event.block + i);
    if (written.size() != before) ++writes_to_new_blocks;
  });
  for (std::uint64_t i = 0; i < 2000; ++i) must(db.put(numbered_key(i), "value"));
  drive->set_observer({});
  EXPECT_LE(writes_to_new_blocks, 100);
  EXPECT_EQ(read_records(must(Db::open(crashed_copy(*drive))).cursor()).size(), 2000);
}

TEST_F(Wal, RangeRemovalsWithoutCommitsBetweenThemDoNotRunItOutOfPieces) {
  options_.page_size = 4 * kKiB;
  recreate();
  load(db_, 30'000, 100);
  must(db_.put(numbered_key(40'000), "holds the WAL's start"));
  for (std::uint64_t first = 0; first < 30'000; first += 150) {
    must(db_.remove_range({numbered_key(first), numbered_key(first + 150)}));
  }
  crash();
  EXPECT_EQ(read_records(db_.cursor()).size(), 1);
}

TEST_F(Wal, DamageThatALaterGroupShowsWasDurableIsAnError) {
  const std::vector<std::uint64_t> blocks = commit_ten();
  for (std::size_t i = 0; i + 1 < blocks.size(); ++i) {
    for (const int kind : {0, 1, 2}) {
      const auto copy = crashed_copy(*drive_);
      if (kind == 2) {
        write_blocks(*copy, blocks[i], std::string(kBlockSize, '\0'));
      } else {
        must(copy->flip_bit(blocks[i], kind == 0 ? 1 : 800));
      }
      must_fail(Db::open(copy, options_), ErrorCode::corruption);
      must_fail(Db::open(copy, read_only(options_)), ErrorCode::corruption);
    }
  }
}

TEST_F(Wal, AReadThatFailsIsAnErrorAndNotTheEndOfTheLog) {
  for (const std::uint64_t block : commit_ten()) {
    const auto copy = crashed_copy(*drive_);
    const auto device = std::make_shared<WatchedDevice>(copy);
    device->before_read = [block](const ReadRequest& request) -> Status {
      if (block - request.block >= request.buffer.size() / kBlockSize) return {};
      return Error(ErrorCode::io, "unreadable sector");
    };
    must_fail(Db::open(device, options_), ErrorCode::io, "unreadable sector");
    require_contents(must(Db::open(copy, options_)).snapshot(), model_);
  }
}

TEST_F(Wal, SalvageCopiesTheCommitsBeforeTheDamageAndSaysSo) {
  const std::vector<std::uint64_t> blocks = commit_ten();
  const auto copy = crashed_copy(*drive_);
  must(copy->flip_bit(blocks[6], 800));
  const TempDir dir;
  write_file(dir / "store", read_blocks(*copy, 0, copy->block_count()));
  const SalvageReport report = must(salvage(dir / "store", dir / "copy"));
  EXPECT_GE(report.records_copied, 6);
  EXPECT_FALSE(report.notes.empty());
}

TEST_F(Wal, ReusedSpaceNeverReplaysOldRecords) {
  std::set<std::uint64_t> blocks;
  for (std::uint64_t i = 0; i < 400; ++i) {
    blocks.insert(commit(i % 7));
    require_contents(must(Db::open(crashed_copy(*drive_), options_)).snapshot(), model_);
  }
  EXPECT_LE(db_.stats().space.wal, options_.wal_size);
  EXPECT_LT(blocks.size(), 200);
}

TEST_F(Wal, RecordsThatOneCrashLostStayLostAfterTheNext) {
  commit_ten();
  // Several blocks of unsynced commits reach the drive, all but the first of them.
  std::optional<std::uint64_t> first;
  std::shared_ptr<FaultyDrive> image;
  drive_->set_observer([&](const IoEvent& event) {
    if (event.kind != IoKind::write) return;
    if (!first) first = event.block;
    image = drive_->clone(1);
  });
  for (int i = 0; i < 200; ++i)
    must(db_.put("lost" + std::to_string(i), random_.bytes(100), kUnsynced));
  must(db_.sync());
  drive_->set_observer({});
  drive_ = crashed_copy(*image, Survival::keep_all);
  write_blocks(*drive_, first.value_or(0), std::string(kBlockSize, '\0'));

  for (std::uint64_t i = 10; i < 20; ++i) {
    crash();
    require_intact(model_);
    commit(i);
  }
}

TEST_F(Wal, AnotherStoresRecordsNeverReplay) {
  commit_ten();
  drive_ = crashed_copy(*drive_);
  for (const std::uint64_t block : {0, 64})
    write_blocks(*drive_, block, std::string(kBlockSize, 'x'));
  options_.erase_device = true;
  crash();
  model_ = {};
  commit(0);
  crash();
  require_intact(model_);
}

TEST_F(Wal, AFailedFlushFailsItsCommitAndTurnsTheStoreReadOnly) {
  commit_ten();
  drive_->fail_flush(1, Survival::drop_all);
  must_fail(db_.put("key", "value"), ErrorCode::io);
  const IoCounts after = drive_->io_counts();
  EXPECT_TRUE(db_.stats().read_only);
  must_fail(db_.put("key", "value"), ErrorCode::read_only);
  EXPECT_FALSE(db_.sync());
  EXPECT_FALSE(db_.checkpoint());
  require_contents(db_.snapshot(), model_);
  EXPECT_FALSE(db_.close());
  EXPECT_EQ(drive_->io_counts().flushes, after.flushes) << "I8";

  db_ = must(Db::open(drive_, options_));
  commit(10);
  require_intact(model_);
}

TEST_F(Wal, AFlushThatFindsNoSpaceIsNotRetriedEither) {
  commit_ten();
  drive_->fail_flush(1, Survival::drop_all, ErrorCode::no_space);
  const Status status = db_.put("key", "value");
  ASSERT_FALSE(status);
  EXPECT_TRUE(is_in_doubt(status.error()));
  must_fail(db_.remove("key"), ErrorCode::read_only);
}

TEST_F(Wal, ACleanCloseLeavesNothingToReplay) {
  commit_ten();
  must(db_.close());
  db_ = must(Db::open(drive_, read_only(options_)));
  EXPECT_EQ(db_.stats().memory.deltas, 0);
  EXPECT_EQ(db_.stats().space.wal, 0);
  require_intact(model_);
}

TEST_F(Wal, ASmallerBudgetStillRecoversALongLog) {
  options_ = {.flush_threads = 0};
  recreate();
  const Model model = fill(db_, 50'000, 100);
  must(db_.sync());
  options_ = tiny_options();
  crash();
  // A group of the WAL is read whole, and the larger budget wrote them in up to 1 MiB.
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget + kMiB);
  EXPECT_LE(db_.stats().memory.used, options_.memory_budget);
  require_intact(model);
}

TEST_F(Wal, ACommitAfterAnAbandonedBulkLoadReplays) {
  commit(0);
  must(must(db_.begin_bulk_load()).put("abandoned", random_.bytes(5000)));
  commit(1);
  crash();
  require_intact(model_);
}

TEST_F(Wal, ASmallerCapAfterACrashStillLetsCommitsThrough) {
  options_ = {.wal_size = 64 * kMiB, .flush_threads = 0};
  recreate();
  for (std::uint64_t i = 0; i < 1500; ++i) commit(i);
  options_.wal_size = 256 * kKiB;
  crash();
  for (std::uint64_t i = 0; i < 3000; ++i) commit(i);
  EXPECT_LE(db_.stats().space.wal, options_.wal_size);
  crash();
  require_intact(model_);
}

/// A WAL that has seen enough small syncs, over enough leaves, to have a ring.
class Ring : public Wal {
 protected:
  Ring() {
    model_ = load(db_, 3000, 100);
    for (std::uint64_t i = 0; i < 200; ++i) commit(i * 13);
    must(db_.checkpoint());
  }

  /// Three commits that only the ring has, and their blocks.
  std::array<std::uint64_t, 3> commit_three() {
    const std::array blocks{commit(1), commit(2), commit(3)};
    EXPECT_EQ(blocks[0], stored_number(*drive_, newest_superblock(*drive_), 464, 8));
    return blocks;
  }
};

TEST_F(Ring, SyncedCommitsFlushNoMoreThanUnsyncedOnes) {
  options_.wal_size = 2 * kMiB;
  const auto bytes_outside_the_wal = [&](WriteOptions how) {
    recreate();
    load(db_, 60'000, 24);
    const auto total = [&] {
      const Stats::Written written = db_.stats().written;
      return written.log + written.page + written.metadata;
    };
    const std::uint64_t before = total();
    for (std::uint64_t i = 0; i < 40'000; ++i) {
      must(db_.put(numbered_key(i * 7919 % 60'000), stamped_value(i, 24), how));
    }
    return static_cast<double>(total() - before);
  };
  EXPECT_LE(bytes_outside_the_wal({}) / bytes_outside_the_wal(kUnsynced), 1.3);
}

TEST_F(Ring, ItsCommitsSurviveAPowerCutAtEveryWriteOfRecovery) {
  commit_three();
  bool cut = true;
  for (std::uint64_t nth = 1; cut; ++nth) {
    const auto drive = crashed_copy(*drive_);
    drive->cut_power_at(nth);
    cut = !Db::open(drive, options_);
    for (std::uint64_t outcome = 0; outcome < 5; ++outcome) {
      const auto again = crashed_copy(*drive, Survival::random, outcome);
      require_contents(must(Db::open(again, read_only(options_))).snapshot(), model_);
    }
  }
}

TEST_F(Ring, DamageBeforeItsLastBlockIsReported) {
  const auto blocks = commit_three();
  drive_ = crashed_copy(*drive_);
  write_blocks(*drive_, blocks[1], std::string(kBlockSize, 'x'));
  must_fail(Db::open(drive_, options_), ErrorCode::corruption,
            "block " + std::to_string(blocks[1]));
}

using FailedWrite = StoreTest;

TEST_F(FailedWrite, OfAMergedValueIsNotTakenForDamageOfItsLeaf) {
  const std::string operand = random_.bytes(500);
  must(db_.merge("key", random_.bytes(20'000)));
  must(db_.merge("key", operand));
  drive_->fail_write(1);
  must_fail(db_.checkpoint(), ErrorCode::io);
  must(db_.checkpoint());
  EXPECT_EQ(must(db_.inspect(Tree{}, "key")).page.records.back().large_value_size, 20'500);
}

using Creation = StoreTest;

TEST_F(Creation, AHalfCreatedStoreOpensAsEmpty) {
  bool cut = true;
  for (std::uint64_t nth = 1; cut; ++nth) {
    const auto drive = new_faulty_drive(nth);
    drive->cut_power_at(nth);
    cut = !Db::open(drive, options_);
    for (std::uint64_t outcome = 0; outcome < 30; ++outcome) {
      db_ = must(Db::open(crashed_copy(*drive, Survival::random, outcome), options_));
      require_intact({});
      must(db_.put("key", "value"));
    }
  }
}

}  // namespace
}  // namespace deltaleaf::test

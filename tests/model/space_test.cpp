#include <malloc.h>

#include "support/coarse_trims.h"
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class Space : public StoreTest {
 protected:
  double fullness_after(const std::function<std::uint64_t(std::uint64_t)>& nth_key,
                        std::uint64_t checkpoint_every) {
    recreate();
    for (std::uint64_t i = 1; i <= 30'000; ++i) {
      must(db_.put(numbered_key(nth_key(i)), stamped_value(i, 120), kUnsynced));
      if (i % checkpoint_every == 0) must(db_.checkpoint());
    }
    const Stats stats = db_.stats();
    return static_cast<double>(stats.page_bytes) /
           static_cast<double>(stats.leaves * stats.page_size);
  }

  /// Inserts at one end and removes at the other.
  void require_bounded_queue(std::uint64_t length, std::size_t value_size) {
    std::uint64_t settled_size = 0;
    for (std::uint64_t i = 0; i < 30 * length; ++i) {
      must(db_.put(numbered_key(i + length), stamped_value(i, value_size), kUnsynced));
      must(db_.remove(numbered_key(i), kUnsynced));
      if (i <= 10 * length) settled_size = std::max(settled_size, drive_->block_count());
    }
    EXPECT_LE(drive_->block_count(), settled_size + settled_size / 4);
    must(db_.verify());
  }
};

TEST_F(Space, AscendingInsertsFillTheirLeaves) {
  for (const std::uint64_t checkpoint_every : {30'000, 30}) {
    EXPECT_GE(fullness_after([](auto i) { return i; }, checkpoint_every), 0.9) << checkpoint_every;
  }
}

TEST_F(Space, DescendingInsertsFillTheirLeaves) {
  for (const std::uint64_t checkpoint_every : {30'000, 30}) {
    EXPECT_GE(fullness_after([](auto i) { return ~i; }, checkpoint_every), 0.9) << checkpoint_every;
  }
}

TEST_F(Space, InterleavedStreamsFillTheirLeaves) {
  for (const std::uint64_t streams : {3, 10}) {
    const auto stream_of = [&](std::uint64_t i) { return (i * 2654435761U >> 8) % streams << 40; };
    EXPECT_GE(fullness_after([&](auto i) { return stream_of(i) + i; }, 30'000), 0.85) << streams;
    EXPECT_GE(fullness_after([&](auto i) { return stream_of(i) + i; }, 200), 0.85) << streams;
    EXPECT_GE(fullness_after([&](auto i) { return ~(stream_of(i) + i); }, 200), 0.85) << streams;
  }
}

TEST_F(Space, ValuesOfHalfABlockTakeNoMoreExtentsThanSmallOnes) {
  const auto space_per_byte = [&](std::size_t value_size) {
    recreate();
    const std::uint64_t count = 8 * kMiB / value_size;
    for (std::uint64_t i = 0; i < count; ++i) {
      must(db_.put(numbered_key(random_.next()), stamped_value(i, value_size), kUnsynced));
    }
    must(db_.compact());
    return static_cast<double>(db_.stats().space.live) / (8 * kMiB);
  };
  EXPECT_LE(space_per_byte(2048), 3.6);
  EXPECT_LE(space_per_byte(1400), 3.6);
}

TEST_F(Space, ADeviceThatTrimsOnlyLongRangesKeepsNoStaleFlash) {
  const auto flash_held = [&](bool coarse) {
    const auto drive = must(EmulatedDrive::create());
    const std::shared_ptr<Device> device = drive;
    Db db = must(Db::open(coarse ? std::make_shared<CoarseTrims>(device) : device, options_));
    Random random(1);
    for (std::uint64_t i = 0; i < 150'000; ++i) {
      must(db.put(numbered_key(random.below(30'000)), random.bytes(120), kUnsynced));
    }
    must(db.close());
    return static_cast<double>(drive->counters().physical_space);
  };
  EXPECT_LE(flash_held(true) / flash_held(false), 1.1);
}

TEST_F(Space, InsertingAndRemovingForEverStopsGrowing) { require_bounded_queue(5000, 100); }

TEST_F(Space, LargeValuesStopGrowingToo) { require_bounded_queue(100, 40'000); }

TEST_F(Space, LargeValuesStopGrowingWithTheWalOffAndAnAmpleBudget) {
  options_ = {.wal = false, .flush_threads = 0};
  recreate();
  require_bounded_queue(100, 100'000);
}

TEST_F(Space, OverwritingOneLargeValueStopsGrowing) {
  options_ = {.flush_threads = 0};
  recreate();
  const std::string value = random_.bytes(kMiB);
  std::uint64_t settled_size = 0;
  for (int i = 0; i < 300; ++i) {
    must(db_.put("key", value));
    if (i <= 150) settled_size = std::max(settled_size, drive_->block_count());
  }
  EXPECT_LE(drive_->block_count(), settled_size + settled_size / 4);
}

TEST_F(Space, ALongReaderHoldsSpaceNotMemoryAndGivesItBack) {
  const Model old = fill(db_, 20'000, 100);
  must(db_.checkpoint());
  std::optional<Snapshot> snapshot = db_.snapshot();
  Model latest;
  for (std::uint64_t round = 1; round <= 8; ++round) latest = fill(db_, 20'000, 100, round);
  must(db_.checkpoint());

  const Stats held = db_.stats();
  EXPECT_LE(held.memory.peak, options_.memory_budget);
  EXPECT_EQ(held.open_snapshots, 1);
  EXPECT_GE(held.cuts, 1);
  EXPECT_GE(held.space.held_by_snapshots, 20'000 * 100);
  EXPECT_LE(held.space.held_by_snapshots, 2 * held.space.live) << "it holds one version, not all";
  require_contents(*snapshot, old);
  require_intact(latest);

  snapshot.reset();
  must(db_.checkpoint());
  EXPECT_EQ(db_.stats().space.held_by_snapshots, 0);
  EXPECT_GE(db_.stats().space.free, held.space.held_by_snapshots);
  require_intact(latest);
}

TEST_F(Space, ACrashFreesWhatSnapshotsHeld) {
  fill(db_, 5000, 100);
  const Snapshot snapshot = db_.snapshot();
  fill(db_, 5000, 3000);
  const Model latest = fill(db_, 5000, 100, 1);
  must(db_.checkpoint());
  crash();
  EXPECT_EQ(db_.stats().space.held_by_snapshots, 0);
  require_intact(latest);
}

TEST_F(Space, AShortSnapshotWritesNothing) {
  // The writer turns the buffer over many times, and a few of its puts fall in each cursor's life.
  const auto host_bytes = [&](bool with_cursors) {
    recreate();
    Records records = fill(db_, 10'000, 100).trees.at("");
    Random random(base_seed());
    const std::uint64_t before = drive_->counters().host_bytes_written;
    for (int round = 0; round < 3000; ++round) {
      const std::string watched = numbered_key(random.below(10'000));
      const std::string expected = records[watched];
      std::optional<Cursor> cursor;
      if (with_cursors) cursor = db_.cursor();
      for (int i = 0; i < 10; ++i) {
        const std::string key = i == 0 ? watched : numbered_key(random.below(10'000));
        must(db_.put(key, records[key] = random.bytes(100), kUnsynced));
      }
      // Both runs read, since reads take memory from the buffer.
      if (!cursor) cursor = db_.cursor();
      cursor->seek(watched);
      require(cursor->value() == (with_cursors ? expected : records[watched]),
              "a cursor shows its own moment");
    }
    must(db_.checkpoint());
    return drive_->counters().host_bytes_written - before;
  };
  const std::uint64_t alone = host_bytes(false);
  EXPECT_LE(host_bytes(true), alone + alone / 20);

  const IoCounts before = drive_->io_counts();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(read_records(db_.cursor()).size(), 10'000);
  EXPECT_EQ(drive_->io_counts().writes, before.writes);
}

TEST_F(Space, ShrinkGivesBackWhatRemovalsFreed) {
  Model model = fill(db_, 40'000, 200);
  must(db_.put("large", model.trees[""]["large"] = random_.bytes(300'000)));
  must(db_.checkpoint());
  const std::uint64_t full_size = drive_->block_count();
  must(db_.remove_range({"", numbered_key(39'000)}));
  model.apply({{Change::Kind::remove_range, "", "", numbered_key(39'000)}});
  must(db_.shrink());
  EXPECT_LT(drive_->block_count(), full_size / 8);
  require_intact(model);
  crash();
  require_intact(model);
}

TEST_F(Space, TheHeapAgreesWithTheBudget) {
  const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = heap();
  if (before == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
  std::size_t peak = 0;
  const Progress sample = [&](auto, auto) { peak = std::max(peak, heap()); };
  const TempDir dir;
  Db db = must(Db::open(dir / "store", {.memory_budget = kMiB, .wal = false}));
  const Snapshot snapshot = db.snapshot();
  for (std::uint64_t i = 0; i < 60'000; ++i) {
    must(db.put(numbered_key(i % 4 == 0 ? random_.below(i + 1) : i), stamped_value(i, 500)));
    if (i % 500 == 0) sample(0, 0);
  }
  VerifyReport report;
  must(db.verify(report, sample));
  must(db.backup(dir / "copy", sample));
  EXPECT_LE(peak - before, kMiB + 2 * kMiB);
}

}  // namespace
}  // namespace deltaleaf::test

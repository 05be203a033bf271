#include <gtest/gtest.h>

#include "unit/parts.h"

namespace deltaleaf::internal {
namespace {

class SpaceMap : public testing::Test, protected LowerLayers {
 protected:
  static constexpr std::uint64_t kDeviceBlocks = 1024;

  SpaceMap() : LowerLayers(kDeviceBlocks) {}

  internal::Run grow_tree(std::uint64_t since) {
    const internal::Run run{space.allocate_extents()->start, kGeometry.extent_blocks()};
    space.add_to_tree({&run, 1}, Sequence{since});
    return run;
  }
  void release(internal::Run run, std::uint64_t at) { space.release({&run, 1}, Sequence{at}); }
  void pin(std::uint64_t snapshot) {
    space.pin_for_snapshots([&](Sequence) {
      return std::optional(SequenceRange{Sequence{snapshot}, Sequence{snapshot}});
    });
  }
  Space::WrittenMap checkpoint() {
    space.capture({});
    return space.write_map().value();
  }
  /// What a checkpoint that began now would free.
  BlockSet freed_by_checkpoint() {
    checkpoint();
    return space.unpinned_garbage();
  }
};

TEST_F(SpaceMap, ExtentsAreAlignedAndSpareTheSuperblocks) {
  BlockSet taken(pool);
  for (const Address address : kSuperblockAddresses) taken.add({address, 1});
  for (int i = 0; i < 100; ++i) {
    const auto run = grow_tree(1);
    EXPECT_EQ(number(run.start) % run.blocks, 0U);
    EXPECT_FALSE(taken.intersects(run));
    taken.add(run);
  }
  EXPECT_EQ(space.free_blocks(), kDeviceBlocks - taken.count());
}

TEST_F(SpaceMap, GarbageWaitsForACheckpointThatBeganLater) {
  const auto run = grow_tree(1);
  space.capture({});
  release(run, 2);
  ASSERT_TRUE(space.write_map());
  EXPECT_FALSE(space.unpinned_garbage().intersects(run));
  EXPECT_NE(grow_tree(2).start, run.start);
  space.free(freed_by_checkpoint());
  EXPECT_EQ(grow_tree(3).start, run.start);
}

TEST_F(SpaceMap, ASnapshotHoldsOnlyTheBlocksOfItsMoment) {
  const auto seen = grow_tree(1);
  const auto replaced_before = grow_tree(1);
  pin(5);
  release(replaced_before, 4);
  const auto flushed_late = grow_tree(4);
  const auto newer = grow_tree(6);
  for (const auto run : {seen, flushed_late, newer}) release(run, 9);

  const BlockSet garbage = freed_by_checkpoint();
  EXPECT_FALSE(garbage.intersects(seen));
  EXPECT_FALSE(garbage.intersects(flushed_late));
  EXPECT_TRUE(garbage.covers(replaced_before));
  EXPECT_TRUE(garbage.covers(newer));

  space.unpin_snapshots([](SequenceRange) { return false; });
  EXPECT_TRUE(freed_by_checkpoint().covers(seen));
}

TEST_F(SpaceMap, ManySnapshotsShareFewPinsAndLoseNoBlock) {
  std::vector<internal::Run> versions;
  const std::size_t before = pool.used();
  for (std::uint64_t commit = 1; commit <= 200; ++commit) {
    versions.push_back(grow_tree(commit));
    pin(commit);
    release(versions.back(), commit + 1);
  }
  EXPECT_LT(pool.used() - before, 24 * (kBlockSize + 256));
  const BlockSet garbage = freed_by_checkpoint();
  for (const auto run : versions) EXPECT_FALSE(garbage.intersects(run));
}

TEST_F(SpaceMap, NewDataLeavesTheHeadroomToFlushes) {
  ASSERT_TRUE(space.secure_headroom(900));
  EXPECT_TRUE(failed_with(space.allocate_beyond_headroom(200).status(), ErrorCode::no_space));
  EXPECT_TRUE(space.cannot_grow());
  EXPECT_TRUE(space.allocate(200));
  EXPECT_TRUE(failed_with(space.secure_headroom(900), ErrorCode::no_space));
}

TEST_F(SpaceMap, AStoredMapReadsBack) {
  grow_tree(1);
  const auto gone = grow_tree(1);
  const auto kept = grow_tree(1);
  release(gone, 2);
  const Space::WrittenMap written = checkpoint();
  const Superblock superblock{.geometry = kGeometry,
                              .device_blocks = kDeviceBlocks,
                              .tree_blocks = written.tree_blocks,
                              .free_map = written.place};
  StoredMap map(disk, pool, kGeometry.extent_blocks());
  ASSERT_TRUE(map.open(superblock));
  const BlockSet stored = map.tree_blocks().value();
  EXPECT_EQ(stored.count(), 2 * kGeometry.extent_blocks());
  EXPECT_TRUE(stored.covers(kept));
  EXPECT_FALSE(stored.intersects(gone));
}

TEST_F(SpaceMap, FreeingABlockOfTheTreeHaltsTheStore) {
  const auto run = grow_tree(1);
  space.discard(run);
  ASSERT_TRUE(state.is_halted());
  EXPECT_NE(state.check_writable().error().message().find("(I2)"), std::string::npos);
  EXPECT_EQ(drive->counters().trims, 0U);
}

}  // namespace
}  // namespace deltaleaf::internal

#include "checkpoint/checkpoint_policy.h"

#include <gtest/gtest.h>

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kBlocksPerMiB = kMiB / kBlockSize;
constexpr Geometry kShape{32768, 8};

class Policy : public testing::Test {
 protected:
  const BudgetPlan plan{64 * kMiB};
  const CheckpointPolicy with_wal{Options{}, kShape, plan};
  const CheckpointPolicy without_wal{Options{.wal = false}, kShape, plan};
  StoreGauges store{.tree = 1024 * kBlocksPerMiB};
};

TEST_F(Policy, AnIdleStoreNeedsNoCheckpointAndNoWal) {
  EXPECT_FALSE(with_wal.due(store));
  EXPECT_FALSE(with_wal.overdue(store));
  EXPECT_EQ(with_wal.wal_sizing(store).room, 0U);
}

TEST_F(Policy, AReaderNeverHasToHoldMoreThanTwoBudgetsOfNewCommits) {
  store.new_user_bytes = plan.budget;
  EXPECT_FALSE(with_wal.due(store));
  store.new_user_bytes = 2 * plan.budget + 1;
  EXPECT_EQ(with_wal.due(store), CheckpointDepth::light);
  EXPECT_FALSE(without_wal.due(store));
}

TEST_F(Policy, TheWalLetsDeltasFillAnyBudget) {
  const BudgetPlan large{std::size_t{64} << 30};
  store = {.tree = std::uint64_t{1} << 30, .wal_written = 1 << 30, .pending = large.budget};
  store.wal_has_ring = true;
  const WalSizing sizing = CheckpointPolicy(Options{}, kShape, large).wal_sizing(store);
  EXPECT_GE(sizing.live_limit() * kBlockSize, 3 * large.budget);
}

TEST_F(Policy, GarbagePastASixteenthCallsForALightOne) {
  store.garbage = store.tree / 16;
  EXPECT_FALSE(with_wal.due(store));
  ++store.garbage;
  EXPECT_EQ(with_wal.due(store), CheckpointDepth::light);
}

TEST_F(Policy, WithoutAWalItWaitsUntilTheBuffersHaveFilled) {
  store.garbage = store.tree / 8;
  EXPECT_FALSE(without_wal.due(store));
  store.new_user_bytes = 2 * plan.budget;
  store.new_changes = 32 * store.tree / kShape.extent_blocks();
  EXPECT_EQ(without_wal.due(store), CheckpointDepth::light);
}

TEST_F(Policy, WritersWaitOnlyLongAfterItIsDue) {
  store.large_values = store.tree / 4 + 1;
  EXPECT_EQ(with_wal.due(store), CheckpointDepth::full);
  EXPECT_FALSE(with_wal.overdue(store));
  store.large_values *= 2;
  EXPECT_TRUE(with_wal.overdue(store));
}

TEST_F(Policy, AWalThatCouldNotGrowDoesNotAskAgainAtOnce) {
  store.wal_written = 100 * kBlocksPerMiB;
  EXPECT_FALSE(with_wal.due(store));
  store.new_wal_blocks = store.wal_written;
  EXPECT_EQ(with_wal.due(store), CheckpointDepth::light);
  EXPECT_FALSE(without_wal.due(store));
}

TEST_F(Policy, TheWalLeavesTheLastOfADeviceToTheTree) {
  store.wal_written = 100 * kBlocksPerMiB;
  store.free = 30 * kBlocksPerMiB;
  EXPECT_EQ(with_wal.wal_sizing(store).cap, 256 * kBlocksPerMiB);
  store.cannot_grow = true;
  EXPECT_LE(with_wal.wal_sizing(store).cap, store.free / 3);
}

TEST_F(Policy, AFullDeviceGetsItsSpentWalBack) {
  store.wal_written = 100 * kBlocksPerMiB;
  store.full = true;
  const WalSizing sizing = with_wal.wal_sizing(store);
  EXPECT_TRUE(sizing.give_back_all_spent);
  EXPECT_FALSE(sizing.keep_spent);
  EXPECT_LT(sizing.room * kBlockSize, with_wal.reserve_bytes(store));
}

TEST_F(Policy, TheHeadroomTakesAllThatIsPending) {
  for (const std::size_t pending : {std::size_t{1}, kMiB, 60 * kMiB}) {
    EXPECT_GE(with_wal.deltas_that_fit(with_wal.headroom({}, pending)), pending);
  }
}

}  // namespace
}  // namespace deltaleaf::internal

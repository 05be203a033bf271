// The rules that every layer shares: the store's modes, the lock order and the budget's shares.

#include <gtest/gtest.h>

#include <mutex>

#include "base/lock_order.h"
#include "base/store_state.h"
#include "memory/budget_plan.h"

namespace deltaleaf::internal {
namespace {

using Mode = StoreState::Mode;

TEST(StoreState, FullComesAndGoesButHaltedStays) {
  StoreState state(false);
  state.become_full();
  EXPECT_EQ(state.mode(), Mode::full);
  EXPECT_TRUE(state.check_writable());
  state.become_writable();
  EXPECT_EQ(state.mode(), Mode::writable);
  state.halt("the first cause");
  state.halt("the second cause");
  state.become_full();
  state.become_writable();
  EXPECT_EQ(state.mode(), Mode::halted);
  EXPECT_TRUE(state.check_writable().error().message().ends_with("the first cause"));
  EXPECT_TRUE(state.check_open());
}

TEST(StoreState, AReadOnlyStoreNeverChangesItsMode) {
  StoreState state(true);
  state.become_full();
  state.halt("a cause");
  state.become_writable();
  EXPECT_EQ(state.mode(), Mode::read_only);
  EXPECT_TRUE(failed_with(state.check_writable(), ErrorCode::read_only));
}

TEST(StoreState, AClosingStoreRefusesCallersButStillWrites) {
  StoreState state(false);
  EXPECT_TRUE(state.begin_closing());
  EXPECT_FALSE(state.begin_closing());
  EXPECT_TRUE(failed_with(state.check_writable(), ErrorCode::closed));
  EXPECT_TRUE(state.check_device_writable());
  EXPECT_FALSE(state.refuses_reads());
  state.finish_closing();
  EXPECT_TRUE(state.refuses_reads());
}

TEST(StoreState, AChangeThatBreaksOffHaltsIt) {
  StoreState state(false);
  EXPECT_THROW(state.irreversibly([] { throw std::bad_alloc(); }), std::bad_alloc);
  EXPECT_TRUE(state.is_halted());
}

TEST(LockOrder, AllowsOnlyLowerLocksAndNoDeviceUnderTheCommitLatch) {
  HeldLocks held;
  held.add(Rank::checkpoint);
  EXPECT_TRUE(held.may_call_device());
  held.add(Rank::commit);
  EXPECT_FALSE(held.may_call_device());
  EXPECT_TRUE(held.may_take(Rank::pool));
  EXPECT_FALSE(held.may_take(Rank::commit));
  EXPECT_FALSE(held.may_take(Rank::flush_scheduler));
  held.remove(Rank::commit);
  EXPECT_TRUE(held.may_take(Rank::flush_scheduler));
}

TEST(LockOrder, DebugBuildsStopAtALockOutOfOrder) {
  if (!lock_order::kChecked) GTEST_SKIP() << "only debug builds check the order";
  Mutex<Rank::space> inner;
  Mutex<Rank::checkpoint> outer;
  const std::lock_guard lock(inner);
  EXPECT_DEATH(outer.lock(), "may_take");
}

TEST(BudgetPlan, LeavesRoomForDeltasAtEveryBudget) {
  for (std::size_t budget = kMiB; budget <= std::size_t{1} << 42; budget += budget / 3) {
    const BudgetPlan plan(budget);
    EXPECT_LE(plan.standing(64) + plan.held_for_readers() + plan.least_deltas(), budget) << budget;
    EXPECT_LT(plan.standing(3), budget / 3) << budget;
  }
}

}  // namespace
}  // namespace deltaleaf::internal

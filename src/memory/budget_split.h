#pragma once

#include <cstdint>

#include "base/latch.h"
#include "base/shards.h"
#include "memory/budget_plan.h"

namespace deltaleaf::internal {

/// Decides how much of the budget the cache keeps when deltas press for it: none under writes
/// alone, nearly all under reads.
class BudgetSplit {
 public:
  /// Running totals.
  struct Traffic {
    std::uint64_t writes = 0;
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    /// Of the store's pages, as it is now.
    std::uint64_t page_bytes = 0;
  };

  explicit BudgetSplit(const BudgetPlan& plan)
      : plan_(plan), held_back_(plan.first_cache_share), cache_allowance_(held_back_) {}

  /// Moves the split one step toward what the recent traffic calls for.
  void observe(const Traffic& totals, std::size_t cached_bytes);

  [[nodiscard]] std::size_t cache_allowance() const { return cache_allowance_; }

 private:
  const BudgetPlan& plan_;
  // Kept from the deltas at first, so that the flushers find their scratch memory in one piece.
  std::size_t held_back_;
  Latch<Rank::budget_split> latch_;
  Traffic seen_;
  // Counts that fade with each step.
  double writes_ = 0;
  double hits_ = 0;
  double misses_ = 0;
  Published<std::size_t> cache_allowance_;
};

}  // namespace deltaleaf::internal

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
  struct Traffic {
    std::uint64_t writes = 0;
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
  };
  /// What one store tells of itself.
  struct Report {
    Traffic totals;
    /// The bytes of its pages, for each byte of its share of the budget.
    std::uint64_t data_per_memory = 0;
  };

  explicit BudgetSplit(const BudgetPlan& plan)
      : plan_(plan), held_back_(plan.first_cache_share), cache_allowance_(held_back_) {}

  /// Moves the split one step toward what the recent traffic calls for. Each store has a `seen` of
  /// its own, and leaves it to this.
  void observe(const Report& store, Traffic& seen, std::size_t cached_bytes);

  [[nodiscard]] std::size_t cache_allowance() const { return cache_allowance_; }
  [[nodiscard]] bool reads_are_rare() const { return reads_are_rare_; }

 private:
  const BudgetPlan& plan_;
  // Kept from the deltas at first, so that the flushers find their scratch memory in one piece.
  std::size_t held_back_;
  Latch<Rank::budget_split> latch_;
  // Counts that fade with each step.
  double writes_ = 0;
  double hits_ = 0;
  double misses_ = 0;
  double part_of_reads_ = 0.1;
  Published<std::size_t> cache_allowance_;
  Published<bool> reads_are_rare_;
};

}  // namespace deltaleaf::internal

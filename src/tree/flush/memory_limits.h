#pragma once

#include <algorithm>

#include "memory/budget_split.h"
#include "tree/flush/twig_log_policy.h"
#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// When memory calls for a flush, and when writers must wait for one. It reads only totals that are
/// published without a lock.
class MemoryLimits {
 public:
  MemoryLimits(const LiveTree& tree, const BudgetSplit& split, const TwigLogPolicy& logs,
               std::size_t flushers)
      : pool_(tree.storage().pool),
        cache_(tree.storage().cache),
        queue_(tree.queue()),
        split_(split),
        logs_(logs),
        flushers_(flushers),
        plan_(pool_.plan()) {}

  /// `incoming` bytes are about to be added.
  [[nodiscard]] bool wants_flush(std::size_t incoming = 0) const {
    const std::size_t fullest = queue_.fullest_bytes();
    if (fullest == 0) return false;
    if (fullest >= queue_.segment_limit()) return true;
    // Which of several stores gives memory back is not for one of them to say.
    if (plan_.is_shared) return is_over_share();
    // Starting this early keeps every flusher busy before a writer has to wait.
    const std::size_t batch =
        logs_.is_on() ? std::min(TwigLogPolicy::kFlushesPerBatch * fullest, queue_.bytes() / 32)
                      : 0;
    // A drain takes memory before it gives any back.
    const std::size_t drain = logs_.drains_often() ? plan_.twig_log : 0;
    const std::size_t lead =
        std::min(flushers_ * (std::max(fullest, batch) + drain), plan_.flush_lead);
    return passes_limit(incoming, lead + split_.cache_allowance(), queue_.claimed_bytes());
  }

  [[nodiscard]] bool must_wait(std::size_t incoming = 0) const {
    // The cache lends part of its share, so that flushers, and not writers, restore the split.
    const std::size_t for_cache = split_.cache_allowance() / 4 * 3;
    if (queue_.has_overfull()) return true;
    if (!plan_.is_shared) return passes_limit(incoming, for_cache, 0);
    // Most of the slack is for the flushes under way, which count as kept.
    return queue_.bytes() + incoming >= plan_.least_deltas() &&
           kept_bytes() + incoming + for_cache + plan_.flush_slack / 3 > pool_.capacity();
  }

  /// Whether it holds far more of a budget that is nearly spent than its traffic warrants, as a
  /// store with a slow device comes to.
  [[nodiscard]] bool is_over_share() const {
    return queue_.bytes() > 2 * plan_.share &&
           kept_bytes() + split_.cache_allowance() + 2 * plan_.flush_slack > pool_.capacity();
  }

  /// For a store that cannot flush: whether its deltas leave too little of so many budgets to read
  /// with.
  [[nodiscard]] bool exhausts(std::size_t budgets) const {
    const std::size_t own = pool_.account().used;
    return own - std::min<std::size_t>(own, pool_.account().cached) + 2 * plan_.flush_slack >
           budgets * pool_.capacity();
  }

 private:
  // What no eviction can free.
  [[nodiscard]] std::size_t kept_bytes() const {
    const std::size_t used = pool_.used() + queue_.held_bytes();
    return used - std::min(used, cache_.bytes());
  }

  [[nodiscard]] bool passes_limit(std::size_t incoming, std::size_t set_aside,
                                  std::size_t leaving) const {
    const std::size_t pending = queue_.bytes();
    if (pending <= leaving || pending + incoming < leaving + plan_.least_deltas()) return false;
    set_aside += logs_.memory_for_drains(flushers_);
    return kept_bytes() + incoming + set_aside + plan_.flush_slack > pool_.capacity() + leaving;
  }

  const Pool& pool_;
  const NodeCache& cache_;
  const FlushQueue& queue_;
  const BudgetSplit& split_;
  const TwigLogPolicy& logs_;
  const std::size_t flushers_;
  const BudgetPlan& plan_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <span>

#include "format/twig_log.h"
#include "memory/budget_split.h"
#include "tree/flush/packed_log_policy.h"
#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// Where a twig's log pays. It costs one more write of every delta, and saves the leaves from
/// flushes that bring each of them only a few.
class TwigLogPolicy {
 public:
  /// So many flushes to logs share their I/O.
  static constexpr std::size_t kFlushesPerBatch = 14;

  TwigLogPolicy(const LiveTree& tree, const BudgetSplit& split, const Options& options)
      : tree_(tree),
        split_(split),
        plan_(tree.storage().pool.plan()),
        geometry_(tree.storage().geometry),
        mode_(options.delta_buffer && geometry_.log_blocks != 0 ? options.twig_logs
                                                                : TwigLogs::never),
        packed_(tree) {}

  /// Whether the store as a whole has use for the logs now.
  [[nodiscard]] bool is_on() const;
  /// Whether a log takes so few flushes that every flusher may be draining one. Wear is then low,
  /// and some of it is spent on saving flash.
  [[nodiscard]] bool drains_often() const;
  /// What to keep free for the logs that so many flushers are draining.
  [[nodiscard]] std::size_t memory_for_drains(std::size_t flushers) const;
  /// Whether a flush of so many bytes of deltas calls for a log, for the next ones.
  [[nodiscard]] bool is_thin(std::size_t bytes, std::span<const Entry<LeafRef>> leaves) const;
  /// An empty log for a twig of these leaves.
  [[nodiscard]] TwigLogRef new_log(std::span<const Entry<LeafRef>> leaves, NewLog kind) const;
  /// As split_into_nodes(), for twigs that are to get logs.
  [[nodiscard]] std::vector<std::span<const Entry<LeafRef>>> split_for_logs(
      std::span<const Entry<LeafRef>> leaves) const;
  /// Whether a twig of these leaves should join a neighbour.
  [[nodiscard]] bool is_small(std::span<const Entry<LeafRef>> leaves) const;
  /// Whether it is worth encoding these bytes of deltas for the log, and then whether it takes
  /// them.
  [[nodiscard]] bool may_take(const TwigLogRef& log, std::size_t bytes) const;
  [[nodiscard]] bool takes(const TwigLogRef& log, const TwigLogRun& run) const;

 private:
  [[nodiscard]] std::size_t room_for(std::size_t leaves) const;

  const LiveTree& tree_;
  const BudgetSplit& split_;
  const BudgetPlan& plan_;
  const Geometry geometry_;
  const TwigLogs mode_;
  const PackedLogPolicy packed_;
};

}  // namespace deltaleaf::internal

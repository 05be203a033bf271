#pragma once

#include <span>

#include "format/twig_log.h"
#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// Whether a twig gets a log, and whether it had one before.
enum class NewLog : std::uint8_t { none, first, next };

/// The cost model of twigs' logs in a packed store. There a leaf cannot take a few deltas for less
/// than a block, so the log gathers nearly a page's worth for each, and a drain rebases them all.
class PackedLogPolicy {
 public:
  explicit PackedLogPolicy(const LiveTree& tree) : tree_(tree), plan_(tree.storage().pool.plan()) {}

  // These are as in TwigLogPolicy.
  [[nodiscard]] bool is_on() const;
  [[nodiscard]] static bool is_thin(std::size_t bytes, std::span<const Entry<LeafRef>> leaves);
  [[nodiscard]] TwigLogRef new_log(std::span<const Entry<LeafRef>> leaves, NewLog kind) const;
  [[nodiscard]] bool may_take(const TwigLogRef& log, std::size_t bytes) const;

  /// About how many leaves a twig with a log should have.
  [[nodiscard]] std::size_t leaves_per_twig() const;

 private:
  const LiveTree& tree_;
  const BudgetPlan& plan_;
};

}  // namespace deltaleaf::internal

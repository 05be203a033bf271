#pragma once

#include <string_view>

#include "tree/flush/flusher.h"

namespace deltaleaf::internal {

/// Joins a twig that has become small with its neighbours.
class TwigJoiner {
 public:
  /// The joined twig has one flushed sequence, so a neighbour that has older deltas must be flushed
  /// first. Without `flusher`, such a one is left alone.
  TwigJoiner(LiveTree& tree, Installer& installer, Flusher* flusher)
      : tree_(tree), installer_(installer), flusher_(flusher) {}

  /// A small twig is still a sound one, so a failure only ends the joining. No twig gets past the
  /// commit `through`.
  void join_around(std::string_view key, Sequence through);

 private:
  Result<bool> step(std::string_view key, Sequence through);
  [[nodiscard]] Segment* partner_of(const Segment& segment, LiveTree::Siblings siblings) const;
  Result<bool> join(std::span<SegmentClaim, 2> pair);

  LiveTree& tree_;
  Installer& installer_;
  Flusher* flusher_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <optional>
#include <string>

#include "tree/history/scratch_table.h"
#include "tree/live/live_nodes.h"

namespace deltaleaf::internal {

/// A segment as it was before a flush passed some snapshots.
struct PastSegment {
  /// Set while it is in memory. Otherwise the rest describe it.
  Shared<const Segment> segment;
  std::string lower;
  std::string upper;
  NodeRef twig;
  /// Those of its deltas that the snapshots can see, with whole keys.
  ScratchRef deltas;
};

}  // namespace deltaleaf::internal

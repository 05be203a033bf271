#pragma once

#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// Writes every changed inner node, so that the root describes the leaves as they are now. Then it
/// drops from memory the segments and branches that have nothing pending.
///
/// No flush may be under way. Writers go on: they add only deltas and unchanged nodes.
Result<TreeRoot> write_inner_nodes(LiveTree& tree);

}  // namespace deltaleaf::internal

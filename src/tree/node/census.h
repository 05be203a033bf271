#pragma once

#include "format/superblock.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// What a stored tree consists of.
struct Census {
  BlockSet blocks;
  std::uint64_t leaves = 0;
  std::uint64_t page_bytes = 0;
};

/// Walks the inner nodes, and the leaves that may own large values. It is for when damage has taken
/// the record of which blocks are in use.
Result<Census> take_census(const Storage& storage, const TreeRoot& root);

}  // namespace deltaleaf::internal

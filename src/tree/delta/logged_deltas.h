#pragma once

#include <span>

#include "tree/delta/delta_buffer.h"
#include "tree/node/twig_log_reader.h"

namespace deltaleaf::internal {

/// Reads a twig's whole log into `deltas`, oldest first, and returns the twig. The keys lose the
/// prefix that `fences` share. `buffer` is whole blocks for the reads.
Result<Shared<const Node>> read_logged_deltas(const Storage& storage, const NodeRef& twig,
                                              Fences fences, std::span<char> buffer,
                                              DeltaBuffer& deltas);

}  // namespace deltaleaf::internal

#pragma once

#include <span>

#include "format/twig_log.h"
#include "tree/delta/sorted_deltas.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// The keys of `deltas` lack `prefix`.
TwigLogRun encode_run(DeltaSpan deltas, std::string_view prefix);

/// Adds a run that fits to a twig's log, and returns the twig's new reference. It changes only
/// bytes that nothing refers to yet. `buffer` is whole blocks that it may use.
Result<NodeRef> append_to_twig_log(const Storage& storage, NodeRef twig, const TwigLogRun& run,
                                   std::span<char> buffer);

/// Writes a twig to newly claimed extents, with the room that `log` asks for after it.
Result<NodeRef> write_twig_with_room(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                     const TwigLogRef& log);
/// Writes a twig to newly claimed blocks, with a log that holds this run and has no room to spare.
Result<NodeRef> write_twig_with_run(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                    const TwigLogRun& run);

}  // namespace deltaleaf::internal

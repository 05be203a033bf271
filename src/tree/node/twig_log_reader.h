#pragma once

#include <functional>
#include <span>
#include <vector>

#include "format/twig_log.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// A twig whose log is not empty, and that log's summary as a node of one record.
struct LoggedTwig {
  Shared<const Node> twig;
  Shared<const Node> summary;
};

/// Reads and checks both in one batch, past the cache.
Result<LoggedTwig> read_logged_twig(const Storage& storage, const NodeRef& ref);

inline std::string_view summary_entries(const Node& summary) {
  return summary.size() == 1 ? summary.records()[0].value : std::string_view{};
}
/// Oldest first.
std::vector<DeltaBlockRef> delta_blocks_of(const Node& summary, const NodeRef& twig);
/// What a packed log takes besides its room.
std::vector<Run> packed_runs_of(const Node& summary, const NodeRef& twig);

/// Gets a block's index, its checked records, and its bytes as they are stored, with any padding.
using DeltaBlockVisit = std::function<Status(std::size_t, std::string_view, std::string_view)>;
/// Reads some of one log's blocks, oldest first, in as few requests as `buffer` allows.
Status read_delta_blocks(const Storage& storage, std::span<const DeltaBlockRef> blocks,
                         std::span<char> buffer, const DeltaBlockVisit& visit);
/// Calls `visit` for each large value that the log owns, with the key that has it.
Status for_each_logged_large_value(
    const Storage& storage, const NodeRef& twig,
    const std::function<Status(std::string_view, const LargeValueRef&)>& visit);
/// As read_delta_blocks(), with memory of its own, and a node for each block. With `at_once` it is
/// one request.
Result<std::vector<Shared<const Node>>> load_delta_blocks(const Storage& storage,
                                                          std::span<const DeltaBlockRef> blocks,
                                                          bool at_once);

}  // namespace deltaleaf::internal

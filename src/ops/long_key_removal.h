#pragma once

#include <string>
#include <string_view>

#include "checkpoint/checkpoint_writer.h"
#include "runtime/writer.h"
#include "tree/read/reader.h"

namespace deltaleaf::internal {

/// The same changes, with no range that has a long bound. Where one ends among the keys with one
/// head, their order is not that of their pieces, so they get a remove each. No other commit may
/// come between `moment` and these.
Result<std::string> without_long_bounds(Reader& reader, const Moment& moment,
                                        std::string_view changes);

/// Removes the links that led only to keys which these changes have removed. One that stays, as
/// after a crash, takes space and nothing else.
Status prune_links(const CheckpointParts& parts, Writer& writer, Reader& reader,
                   std::string_view changes);

}  // namespace deltaleaf::internal

#pragma once

#include <functional>

#include "format/backup_marks.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// Gives `visit` the deltas that a leaf's log has gained since `old`, oldest first, and reads only
/// their blocks. False if the log does not start as it did then, or is damaged: `visit` may have
/// seen some by then, and only a read of the whole leaf can tell more.
Result<bool> read_log_growth(const Storage& storage, const LeafRef& leaf, const LeafMark& old,
                             const std::function<void(const Record&)>& visit);

}  // namespace deltaleaf::internal

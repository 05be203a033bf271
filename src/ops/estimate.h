#pragma once

#include "deltaleaf/cursor.h"
#include "deltaleaf/reports.h"
#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// It reads the inner nodes along the range's two edges, and no leaf.
Result<Estimate> estimate(ReadPath& path, Tree tree, const KeyRange& range);

}  // namespace deltaleaf::internal

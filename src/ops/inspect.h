#pragma once

#include "deltaleaf/reports.h"
#include "tree/read/reader.h"

namespace deltaleaf::internal {

/// The extent that `key` belongs to at a snapshot's moment.
Result<ExtentReport> inspect(Reader& reader, const Moment& moment, Tree tree, std::string_view key);

}  // namespace deltaleaf::internal

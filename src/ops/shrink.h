#pragma once

#include "ops/overhaul.h"

namespace deltaleaf::internal {

/// Moves data to the front of the file, and cuts off the rest. It never leaves a longer one.
Status shrink(const MaintenanceParts& parts, const Progress& progress);

}  // namespace deltaleaf::internal

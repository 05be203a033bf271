#pragma once

#include "ops/overhaul.h"
#include "runtime/pacer.h"

namespace deltaleaf::internal {

/// Folds every log into its page, while readers and writers go on.
Status compact(const MaintenanceParts& parts, Pacer& pacer, const Progress& progress);

}  // namespace deltaleaf::internal

#pragma once

#include "meter/drive.h"
#include "util/facts.h"

namespace deltaleaf::bench::drive {

/// What `deltaleaf-bench drive` prints. It never writes, and works on a device that is in use.
Facts inspect(const DriveSettings& settings);

}  // namespace deltaleaf::bench::drive

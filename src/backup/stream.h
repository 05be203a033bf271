#pragma once

#include "backup/store_moment.h"
#include "deltaleaf/backups.h"

namespace deltaleaf::internal {

Status write_stream(const StoreMoment& store, const StreamWriter& write, const Progress& progress);

}  // namespace deltaleaf::internal

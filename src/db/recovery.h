#pragma once

#include <memory>

#include "db/open.h"

namespace deltaleaf::internal {

/// Builds the engine on a checkpoint, starts a new epoch unless it is read-only, and refills the
/// delta buffers from the WAL.
Result<std::unique_ptr<Engine>> recover(std::unique_ptr<Foundation> base, const Options& options,
                                        const Superblock& superblock, const OpenMode& mode);

}  // namespace deltaleaf::internal

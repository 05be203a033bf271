#pragma once

#include <optional>
#include <vector>

#include "format/superblock.h"
#include "memory/pool.h"
#include "space/disk.h"

namespace deltaleaf::internal {

/// Both copies, each decoded or with what is wrong with it.
std::vector<Result<Superblock>> read_superblock_copies(Disk& disk, Pool& pool);

/// The newest valid copy, or nothing if the device is blank. Foreign data is not_a_store.
Result<std::optional<Superblock>> find_superblock(Disk& disk, Pool& pool);

/// Flushes what the superblock refers to (I3), writes both copies, and flushes them. After a
/// failure, either the old superblock or the new one may be in force.
Status write_superblock(Disk& disk, Pool& pool, const Superblock& superblock);

}  // namespace deltaleaf::internal

#pragma once

#include <cstdint>

#include "deltaleaf/device.h"
#include "io/locked_file.h"

namespace deltaleaf::internal {

/// Sets a regular file's length, reserving the space where it can. A failure leaves it as it was.
Status resize_file(const LockedFile& file, std::uint64_t blocks);

/// Punches a hole in a file, or discards on a block device. False if it can do neither.
Result<bool> release_blocks(const LockedFile& file, BlockRange range);

}  // namespace deltaleaf::internal

#pragma once

#include <cstdint>
#include <string>

#include "deltaleaf/device.h"

namespace deltaleaf::bench::drive {

/// The 16 MiB at each end of a device, where partition tables, file systems, RAID and stores sign.
inline constexpr std::uint64_t kEdgeBlocks = 4096;

/// Whether both edges, and samples between them, hold only zeros or only ones.
bool is_blank(Device& device);

/// Throws if the device is mounted or in use, or if it is not blank and `erase` is false.
/// It never opens the device for writing.
void check_may_overwrite(const std::string& path, bool erase);

/// Discards all but `keep`, and zeroes both edges, since a discard need not.
void wipe(Device& device, BlockRange keep = {});

}  // namespace deltaleaf::bench::drive

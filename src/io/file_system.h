#pragma once

#include <string>

#include "io/locked_file.h"

// Btrfs and ZFS write changed data to a new place, which makes a small write cost much more than
// its size.

namespace deltaleaf::internal {

/// Asks Btrfs to overwrite the file in place, which it grants only while the file is empty. A
/// refusal is no error, and shows in describe_small_writes(). Other file systems are not asked.
void turn_off_copy_on_write(const LockedFile& file);

/// What ZFS or Btrfs does to this file's small writes, and what to set. Empty anywhere else.
std::string describe_small_writes(const LockedFile& file);

}  // namespace deltaleaf::internal

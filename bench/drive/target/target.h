#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "deltaleaf/emulator.h"
#include "drive/target/topology.h"

namespace deltaleaf::bench::drive {

/// What the user gave as the device.
struct Target {
  enum class Kind : std::uint8_t { emulator, emulator_mount, directory, block_device };

  Kind kind = Kind::emulator;
  std::string path;
  /// The drive under a directory or block device.
  std::optional<Disk> disk;
  /// A sentence, if it has none.
  std::string why_no_disk;
  /// The emulator's flash layer. Its size is 0 if there is none.
  FlashOptions flash;

  [[nodiscard]] bool emulated() const {
    return kind == Kind::emulator || kind == Kind::emulator_mount;
  }
};

/// Throws unless `device` is "emu", a directory or a block device.
Target find_target(const std::string& device);

struct Usage {
  std::uint64_t used = 0;
  std::uint64_t available = 0;
};

/// Of the file system that holds a directory.
Usage file_system_usage(const std::string& directory);
/// Sends the file system's cached writes to the drive, so that its counters see them.
void sync_file_system(const std::string& directory);

}  // namespace deltaleaf::bench::drive

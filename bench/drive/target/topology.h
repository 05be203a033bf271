#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "deltaleaf/status.h"

namespace deltaleaf::bench::drive {

/// A whole drive, as sysfs describes it.
struct Disk {
  /// Its device node, such as "/dev/nvme0n1".
  std::string node;
  std::filesystem::path sysfs;
  /// The way down to it, such as "dm-0 on nvme0n1p3 on nvme0n1".
  std::string stack;
  /// Whether dm-crypt lies on that way, which leaves the drive nothing to compress.
  bool encrypted = false;
  /// Under NVMe multipath, the hidden devices that carry its I/O, such as nvme0c1n1.
  std::vector<std::filesystem::path> paths;

  /// The first line of a file under `sysfs`, or "" if there is none.
  [[nodiscard]] std::string attribute(const std::string& name) const;
  /// A decimal or 0x number from such a file, or 0.
  [[nodiscard]] std::uint64_t number(const std::string& name) const;
  /// The kernel's count since boot.
  [[nodiscard]] std::uint64_t bytes_written() const;
  /// The PCI device id of its controller, or 0.
  [[nodiscard]] std::uint16_t pci_device() const;
  [[nodiscard]] bool speaks_nvme() const;
};

/// Follows partitions, LVM and RAID down from a block device. The error says why no one drive is
/// under it.
Result<Disk> find_disk(dev_t device, const std::filesystem::path& sysfs_root = "/sys");

/// The same for the block device that holds a directory.
Result<Disk> find_disk_under(const std::filesystem::path& directory);

struct Mount {
  std::string type;
  std::string source;
};

/// The mount that holds a canonical path, from the text of /proc/self/mountinfo.
std::optional<Mount> find_mount(std::istream& mountinfo, const std::string& path);

}  // namespace deltaleaf::bench::drive

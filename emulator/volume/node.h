#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <string>

#include "volume/file_data.h"

namespace deltaleaf::emu {

using NodeId = std::uint64_t;

inline constexpr NodeId kRootId = 1;  // As FUSE has it.
inline constexpr NodeId kTotalsFileId = 2;
inline constexpr NodeId kReportFileId = 3;
inline constexpr NodeId kFirstOrdinaryId = 4;

inline timespec now() {
  timespec time{};
  ::clock_gettime(CLOCK_REALTIME, &time);
  return time;
}

struct Ownership {
  mode_t mode = 0;
  uid_t user = 0;
  gid_t group = 0;
};

/// A file, directory, symbolic link, socket or pipe.
struct Node {
  Node(NodeId id_in, const Ownership& ownership_in, SharedDrive& drive)
      : id(id_in), ownership(ownership_in), data(drive) {}

  [[nodiscard]] bool is_directory() const { return S_ISDIR(ownership.mode); }
  void touch() { modified = changed = now(); }

  NodeId id;
  Ownership ownership;
  timespec changed = now();
  timespec modified = changed;
  timespec accessed = changed;

  FileData data;
  std::string link_target;
  std::map<std::string, NodeId, std::less<>> entries;
  std::uint32_t subdirectories = 0;

  /// The directory entries that name it, and the latest of them.
  std::uint32_t links = 0;
  NodeId parent = kRootId;
  std::string name;
  /// Its path when the last entry went.
  std::string removed_path;
  /// The references that the kernel holds. A removed file lives until they are gone.
  std::uint64_t lookups = 0;
};

}  // namespace deltaleaf::emu

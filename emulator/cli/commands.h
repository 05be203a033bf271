#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mount/mount.h"

namespace deltaleaf::emu {

struct ReportOptions {
  bool json = false;
  bool all_files = false;
  /// Empty for standard output.
  std::string output;
};

// Each returns the program's exit status, or throws.

int mount_in_foreground(const MountOptions& options);
/// Returns once the directory is mounted.
int mount_in_background(const MountOptions& options);
int unmount(const std::filesystem::path& directory);
int print_stats(const std::filesystem::path& directory, const ReportOptions& report);
int run_on_mount(const MountOptions& options, const std::vector<std::string>& command,
                 const ReportOptions& report);

}  // namespace deltaleaf::emu

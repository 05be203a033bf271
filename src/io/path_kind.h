#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <vector>

#include "deltaleaf/status.h"

namespace deltaleaf::internal {

/// Accepts a regular file or a block device, and says what anything else is.
Status check_path_kind(const std::string& path, const struct stat& info);

/// No file is created there: a mistyped device name would become a file that the next boot loses.
bool is_among_device_nodes(const std::filesystem::path& path);

/// The block devices of the NVMe controller with this sysfs directory, such as "/dev/nvme0n1".
std::vector<std::string> nvme_namespaces(const std::filesystem::path& controller);

}  // namespace deltaleaf::internal

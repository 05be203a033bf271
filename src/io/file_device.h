#pragma once

#include <filesystem>
#include <memory>

#include "deltaleaf/device.h"
#include "io/locked_file.h"

namespace deltaleaf::internal {

/// As open_file_device(), for a store that uses the device at once: no forked child inherits it.
Result<std::shared_ptr<Device>> open_store_file(const std::filesystem::path& path,
                                                const FileOptions& options);

/// A device over a file that is open and locked. No forked child inherits it.
Result<std::shared_ptr<Device>> make_file_device(LockedFile file, const FileOptions& options);

}  // namespace deltaleaf::internal

#pragma once

#include <filesystem>

#include "backup/folder.h"
#include "deltaleaf/backups.h"

namespace deltaleaf::internal {

/// Reads and checks every byte of a layer's files.
Status check_layer(const BackupFolder& folder, const BackupPart& part, const BackupLayer& layer);

/// With the id 0 it checks all backups, and reads a file that they share once.
Status check_folder(const std::filesystem::path& path, BackupVerifyReport& report, std::uint64_t id,
                    const Progress& progress);

}  // namespace deltaleaf::internal

#pragma once

#include <filesystem>

#include "backup/store_moment.h"
#include "deltaleaf/backups.h"

namespace deltaleaf::internal {

Result<BackupInfo> add_to_folder(const StoreMoment& store, const std::filesystem::path& path,
                                 const BackupOptions& options, const Progress& progress);

}  // namespace deltaleaf::internal

#pragma once

#include <filesystem>
#include <memory>
#include <variant>

#include "deltaleaf/backups.h"

namespace deltaleaf::internal {

using RestorePlace = std::variant<std::filesystem::path, std::shared_ptr<Device>>;

Result<BackupInfo> restore_from_folder(const std::filesystem::path& path, const RestorePlace& place,
                                       const RestoreOptions& options, const Progress& progress);
Status restore_from_stream(const StreamReader& read, const RestorePlace& place,
                           const RestoreOptions& options, const Progress& progress);

}  // namespace deltaleaf::internal

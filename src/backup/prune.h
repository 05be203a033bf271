#pragma once

#include <cstdint>
#include <filesystem>

#include "deltaleaf/status.h"

namespace deltaleaf::internal {

// Both return the bytes that they freed.

Result<std::uint64_t> keep_newest_backups(const std::filesystem::path& path, std::uint64_t keep);
Result<std::uint64_t> remove_one_backup(const std::filesystem::path& path, std::uint64_t id);

}  // namespace deltaleaf::internal

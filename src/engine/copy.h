#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "deltaleaf/reports.h"
#include "engine/engine.h"

namespace deltaleaf::internal {

// Backup and salvage both load one moment of a store into a new one. With a report, they pass over
// what cannot be read, and note it there.

/// The copy gets its source's permissions, and its name only when it is whole. Without a `layout`
/// it has the source's.
Status copy_store(Engine& source, const std::filesystem::path& copy, SalvageReport* report,
                  const Progress& progress, std::optional<Compression> layout = {});
Status copy_store(Engine& source, std::shared_ptr<Device> copy, SalvageReport* report,
                  const Progress& progress, std::optional<Compression> layout = {});

}  // namespace deltaleaf::internal

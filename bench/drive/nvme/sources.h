#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "drive/counters/source.h"
#include "drive/nvme/admin.h"
#include "drive/nvme/identity.h"

namespace deltaleaf::bench::drive {

/// The best first.
std::vector<std::string> nvme_source_names();

/// The source of that name, or with "auto" the best one that has ever counted anything.
/// Nothing if the drive lacks it.
std::optional<CounterSource> find_nvme_source(const std::shared_ptr<AdminCommands>& admin,
                                              const Identity& identity, std::string_view name);

}  // namespace deltaleaf::bench::drive

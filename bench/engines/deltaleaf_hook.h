#pragma once

#include <filesystem>
#include <memory>

#include "deltaleaf/device.h"
#include "engines/engine_config.h"
#include "meter/meter.h"

namespace deltaleaf::bench {

/// The file or block device at `path`, with all its I/O reported to the meter.
std::shared_ptr<Device> open_metered_device(const std::filesystem::path& path, FileOptions options,
                                            Meter& meter, StoreKind store = StoreKind::file);

}  // namespace deltaleaf::bench

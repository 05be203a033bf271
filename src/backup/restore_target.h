#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "deltaleaf/device.h"

namespace deltaleaf::internal {

/// Has `fill` write a new file, and only then gives that the path. With `replace` it takes the
/// place of a file that is there, in one step, and gets that one's permissions and owner.
Status write_store_file(const std::filesystem::path& path, std::uint32_t mode, bool replace,
                        const std::function<Status(std::shared_ptr<Device>)>& fill);

}  // namespace deltaleaf::internal

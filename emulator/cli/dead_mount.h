#pragma once

#include <filesystem>

namespace deltaleaf::emu {

/// Unmounts `directory` if it is a deltaleaf-emu mount whose server has died. True if it was.
/// fusermount3 does that by itself, unless it looks while the server is still exiting.
bool clear_dead_mount(const std::filesystem::path& directory);

}  // namespace deltaleaf::emu

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace deltaleaf::bench {

/// Converts UTF-16 that starts with a byte order mark, and leaves anything else as it is.
std::string to_utf8(std::string_view bytes);

/// A small file of settings, as UTF-8. `kind` names it in errors, as in "the job file".
std::string read_text_file(const std::filesystem::path& path, std::string_view kind);

}  // namespace deltaleaf::bench

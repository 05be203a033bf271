#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "deltaleaf/status.h"

namespace deltaleaf::program {

/// Reads "4096", "4k", "4KB", "4KiB", "64 M" or "1.5G", in any letter case. As in fio, every unit
/// is a power of 1024. The error quotes the text, and the caller adds where it came from.
Result<std::uint64_t> parse_size(std::string_view text);

/// Such as "512 B", "4 KiB" or "1.5 GiB".
std::string format_size(std::uint64_t bytes);

}  // namespace deltaleaf::program

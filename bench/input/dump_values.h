#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "workload/sample.h"

namespace deltaleaf::bench {

/// Whether a file that starts so is meant as a dump, even one that cannot be read without loss.
bool starts_dump(std::string_view start);

/// The values of all the dump's trees. If they take more than `limit` bytes, every second one is
/// kept, or every fourth, and so on.
Strings read_dump_values(const std::filesystem::path& path, std::uint64_t limit);

}  // namespace deltaleaf::bench

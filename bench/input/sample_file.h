#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workload/sample.h"

namespace deltaleaf::bench {

/// `auto` comes first.
std::vector<std::string> sample_formats();

/// Reads the user's values. A failure's message names the file, and the line if it has one.
ValueSample read_sample(const std::filesystem::path& path, const std::string& format = "auto");

}  // namespace deltaleaf::bench

#pragma once

#include <filesystem>

#include "workload/trace.h"

namespace deltaleaf::bench {

/// Reads the user's operations from CSV. A failure's message names the file and the line.
Trace read_trace(const std::filesystem::path& path);

}  // namespace deltaleaf::bench

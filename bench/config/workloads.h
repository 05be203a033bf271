#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/draft.h"

namespace deltaleaf::bench {

std::vector<std::string> workload_names();

/// Sets the defaults that the named workload stands for, or throws if there is none.
void apply_workload(Draft& draft, std::string_view name);

/// Sets the defaults for a replay of the named file.
void apply_trace(Draft& draft, std::string_view file);

}  // namespace deltaleaf::bench

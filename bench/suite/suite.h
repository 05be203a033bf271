#pragma once

#include <string>
#include <vector>

#include "config/plan.h"

namespace deltaleaf::bench {

/// Runs every job in processes of its own, prints the results, and returns the exit status.
int run_suite(const Plan& plan, const std::vector<std::string>& command);

}  // namespace deltaleaf::bench

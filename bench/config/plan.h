#pragma once

#include <string>
#include <vector>

#include "config/draft.h"
#include "config/job_file.h"

namespace deltaleaf::bench {

struct Plan {
  SuiteOptions options;
  /// For each point of each sweep, the jobs of its engines.
  std::vector<std::vector<Job>> points;
  /// Engines that were asked for and that this build lacks.
  std::vector<std::string> skipped;
};

/// Checks every setting and expands the sweeps. `flags` override the sections, which may be none.
Plan make_plan(std::vector<Section> sections, const Layer& flags);

}  // namespace deltaleaf::bench

#pragma once

#include <string>
#include <vector>

#include "config/job.h"
#include "run/measurement.h"

namespace deltaleaf::bench {

/// Operations per second in each tenth of the window's operations, read off the timeline. It is
/// empty if the window was too short to tell.
std::vector<double> speed_by_tenth(const Measurement& measured);

/// Sentences that say what the job's data and work were, where the figures depend on it.
std::vector<std::string> workload_notes(const Job& job, const Measurement& measured);

}  // namespace deltaleaf::bench

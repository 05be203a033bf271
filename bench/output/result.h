#pragma once

#include <string>
#include <vector>

#include "config/job.h"
#include "output/json.h"
#include "run/measurement.h"

// The objects in the JSON's "jobs", as docs/bench.md describes them.

namespace deltaleaf::bench {

Json run_result(const Job& job, const Measurement& measured, double load_seconds);

/// The same fields, with null for every figure.
Json failed_result(const Job& job, const std::string& error);

/// As failed_result(), for an engine that needs more flash than the job gave it.
Json overflowed_result(const Job& job, const std::string& why);

/// What is known of a job before it runs.
Json planned_result(const Job& job);

/// One job from its runs: the first that failed, or else the one of median speed.
Json summarize(const std::vector<Json>& runs);

}  // namespace deltaleaf::bench

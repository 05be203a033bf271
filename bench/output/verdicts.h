#pragma once

#include "output/json.h"

namespace deltaleaf::bench {

/// The JSON's "verdicts" for its "jobs". For each piece of work that several engines did, and each
/// kind of drive, one says who wears the drive least, by how much, and at what cost.
Json judge_jobs(const Json& jobs);

}  // namespace deltaleaf::bench

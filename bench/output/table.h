#pragma once

#include <ostream>

#include "output/json.h"

namespace deltaleaf::bench {

/// Prints the JSON's "jobs" for a reader: one table for each section, with what qualifies it.
void print_tables(std::ostream& out, const Json& jobs, bool with_drive_life);

}  // namespace deltaleaf::bench

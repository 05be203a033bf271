#pragma once

#include <ostream>

#include "output/json.h"

namespace deltaleaf::bench {

/// Prints the JSON for a reader: for each section its verdicts, its table, and what qualifies that.
void print_tables(std::ostream& out, const Json& document, bool with_drive_life);

}  // namespace deltaleaf::bench

#pragma once

#include <string>
#include <vector>

#include "output/json.h"

namespace deltaleaf::bench {

struct Entrant {
  const Json* job;
  /// The engine, with what tells it from the same engine's other rows.
  std::string label;
};

/// Jobs that did the same work on the same drive. They differ only in the engine and its settings.
struct Contest {
  /// The section of the first job, and its swept keys that are not an engine's own.
  std::string name;
  Json sweep;
  std::vector<Entrant> entrants;
};

/// The result points into `jobs`.
std::vector<Contest> find_contests(const Json& jobs);

}  // namespace deltaleaf::bench

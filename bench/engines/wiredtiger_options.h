#pragma once

#include <string>

#include "engines/engine.h"

namespace deltaleaf::bench {

/// WiredTiger's configuration strings, tuned for the job, with the user's own options last.
struct WiredTigerOptions {
  std::string connection;
  std::string table;
};

WiredTigerOptions wiredtiger_options(const EngineConfig& config);

}  // namespace deltaleaf::bench

#pragma once

#include <span>
#include <string>

#include "deltaleaf/export.h"
#include "deltaleaf/stats.h"

// Stats as text for monitoring systems. In names, a control character or a byte that is not UTF-8
// reads \xNN, and a backslash is doubled.

namespace deltaleaf {

/// One object on one line, with the names and the nesting of Stats. Times are in seconds.
DELTALEAF_API std::string to_json(const Stats& stats);

struct NamedStats {
  /// The value of the label `store`. If it is empty there is no such label.
  std::string store;
  Stats stats;
};

/// Prometheus's text format. It allows each metric to stand once, so pass all stores in one call.
DELTALEAF_API std::string to_prometheus(std::span<const NamedStats> stores);
DELTALEAF_API std::string to_prometheus(const Stats& stats);

}  // namespace deltaleaf

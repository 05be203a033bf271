#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/stats.h"

// The fields of Stats as lists, so that every format shows all of them under the same names.

namespace deltaleaf::internal {

struct Metric {
  enum class Type : std::uint8_t { count, byte_count, level, byte_level, flag };

  /// The struct of Stats that it is in, if any.
  std::string_view group;
  std::string_view name;
  Type type;
  std::string_view help;
  std::uint64_t value;
};

template <class Value>
struct Labelled {
  std::string_view name;
  Value value;
};

/// Those of one group stand together.
std::vector<Metric> metrics_of(const Stats& stats);
std::array<Labelled<std::string_view>, 3> texts_of(const Stats& stats);
std::array<Labelled<const Histogram*>, 6> latencies_of(const Stats& stats);
std::array<Labelled<Stats::Stall>, 4> stalls_of(const Stats& stats);

/// Any bytes as valid UTF-8 without control characters, in double quotes that both formats read.
std::string quoted_label(std::string_view bytes);
/// The same in every locale.
std::string seconds_text(std::chrono::nanoseconds time);

}  // namespace deltaleaf::internal

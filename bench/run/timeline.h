#pragma once

#include <cstdint>
#include <vector>

#include "meter/counters.h"
#include "meter/meter.h"

namespace deltaleaf::bench {

/// The totals of a job at one moment.
struct Sample {
  const char* phase = "";
  double seconds = 0;
  std::uint64_t ops = 0;
  std::uint64_t user_bytes = 0;
  Counters io;
  /// The best count of wear at hand: flash bytes, else physical bytes, else host bytes.
  std::uint64_t wear = 0;
  Space space;
};

/// Samples spread evenly over a time of any length, in bounded memory.
class Timeline {
 public:
  static constexpr std::size_t kMaxSamples = 256;

  Timeline() { samples_.reserve(kMaxSamples); }

  /// The newest sample is always kept, and so are the first and last of each phase.
  void add(const Sample& sample);
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<Sample> samples_;
  double interval_ = 0;
};

}  // namespace deltaleaf::bench

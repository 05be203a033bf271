#pragma once

#include <cstdint>
#include <string>

#include "drive/counters/measurement.h"
#include "drive/counters/source.h"
#include "util/numbers.h"

namespace deltaleaf::bench::drive {

/// Measures a span of writing with counters that may be late. Nothing may be writing when it is
/// made and when it is closed: both wait for the counters to settle.
class Window {
 public:
  /// `earlier` is a reading from before the latest writes, to tell when those have been counted.
  Window(CounterSource source, const Reading& earlier);

  [[nodiscard]] const Reading& first() const { return first_; }
  /// The reading that close() settled on.
  [[nodiscard]] const Reading& last() const { return last_; }
  /// True once the counters have moved far enough, or if waiting longer cannot help.
  /// It asks the drive a few times a second at most, however often it is called.
  bool long_enough();
  Measurement close();

 private:
  Reading settle(const Reading& earlier);
  void watch_media(const Reading& reading);

  CounterSource source_;
  std::string problem_;
  Reading first_;
  Reading last_;
  Reading last_change_;
  Clock::time_point changed_at_;
  Clock::time_point polled_at_;
  bool enough_ = false;
  /// The longest that the media counter stood still and then jumped, and the largest such jump.
  double longest_pause_ = 0;
  std::uint64_t largest_jump_ = 0;
};

}  // namespace deltaleaf::bench::drive

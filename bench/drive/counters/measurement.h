#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "drive/counters/source.h"

namespace deltaleaf::bench::drive {

/// A run should move the media counter this often, which bounds its error at 1%.
inline constexpr std::uint64_t kWantedSteps = 100;

struct Amount {
  std::uint64_t bytes = 0;
  /// A bound: the true count lies within this of `bytes`.
  std::uint64_t error = 0;
  /// The counter's resolution.
  std::uint64_t step = 1;
};

/// What the counters say of the time between two readings.
struct Measurement {
  std::optional<Amount> host;
  std::optional<Amount> media;
  /// Why a counter that the source has gave no figure. Otherwise empty.
  std::string problem;
};

Measurement measure(const Reading& first, const Reading& last);

/// Whether every counter that a figure rests on has moved far enough.
bool moved_enough(const Reading& first, const Reading& last);

/// The media counter's step in bytes, or for an unknown unit the best guess so far.
/// `earlier` is any older reading.
std::uint64_t estimate_media_step(const Reading& earlier, const Reading& now);

struct RunSize {
  std::uint64_t host_bytes = 0;
  std::uint64_t media_bytes = 0;
};

/// About what moved_enough() will ask for, if the writes compress as those since `earlier` did.
RunSize estimate_run_size(const Reading& earlier, const Reading& now);

}  // namespace deltaleaf::bench::drive

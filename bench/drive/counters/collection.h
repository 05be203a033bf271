#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drive/counters/source.h"
#include "util/numbers.h"

namespace deltaleaf::bench::drive {

/// Tells when a drive's garbage collection is steady. It cuts the writing into slices, each of
/// half the free flash or more, and compares their media bytes for each host byte.
class CollectionWatch {
 public:
  /// The source must count media bytes. This takes the first reading.
  CollectionWatch(CounterSource source, std::uint64_t free_flash);

  /// Asks a real drive once a second at most, however often it is called.
  void poll();

  /// The last slices agree with each other and with the whole run, which its start no longer skews.
  [[nodiscard]] bool steady() const;
  /// True if it is steady, or if waiting longer is not worth the wear.
  [[nodiscard]] bool decided() const;
  [[nodiscard]] std::uint64_t least_media_bytes() const;
  /// A sentence for the report.
  [[nodiscard]] std::string describe() const;

 private:
  struct Slice {
    std::uint64_t host = 0;
    std::uint64_t media = 0;

    [[nodiscard]] double ratio() const { return real(media) / real(host); }
  };

  /// Of the last `count` slices.
  [[nodiscard]] Slice sum(std::size_t count) const;

  CounterSource source_;
  std::uint64_t slice_bytes_;
  Reading slice_start_;
  std::vector<Slice> slices_;
  Clock::time_point polled_at_ = Clock::now();
  /// The last reading in which the media counter had moved, and its time.
  Reading last_move_;
  Clock::time_point moved_at_ = polled_at_;
  bool stalled_ = false;
};

}  // namespace deltaleaf::bench::drive

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace deltaleaf::bench::drive {

/// A counter of bytes that moves in steps.
struct Tally {
  std::uint64_t bytes = 0;
  std::uint64_t step = 1;
};

/// Host and media writes in one unit, whose size the drive does not tell.
struct Steps {
  std::uint64_t host = 0;
  std::uint64_t media = 0;

  friend bool operator==(const Steps&, const Steps&) = default;
};

/// Totals since some time in the past. A source always fills the same fields.
struct Reading {
  Tally host;
  std::optional<Tally> media;
  /// In place of `media`. Comparing its host count with `host` gives the unit.
  std::optional<Steps> uncalibrated;
  /// The bytes sent to the drive by the kernel's own count, which is never late.
  std::optional<std::uint64_t> sent;
  /// From the emulator's flash layer, whose `media` leaves garbage collection out.
  std::optional<std::uint64_t> flash;

  [[nodiscard]] bool counts_media() const { return media || uncalibrated; }
};

struct CounterSource {
  /// As --counters spells it.
  std::string name;
  /// How long its readings must stand still to be believed. 0 for one that is exact at once.
  double settle_seconds = 0;
  std::function<Reading()> read;

  /// How long to wait for counters that lag, stand still or never rest, before giving up on them.
  [[nodiscard]] double patience_seconds() const { return 20 * settle_seconds; }
  /// The least time between two readings.
  [[nodiscard]] double poll_seconds() const { return std::min(settle_seconds / 5, 1.0); }
};

/// The same counters, with garbage collection in the media bytes as on a real drive.
inline CounterSource with_collection(CounterSource source) {
  source.read = [read = std::move(source.read)] {
    Reading reading = read();
    if (reading.flash) reading.media = Tally{*reading.flash};
    return reading;
  };
  return source;
}

/// The flash behind a compressing drive.
struct PhysicalSpace {
  std::uint64_t used = 0;
  /// 0 if it has no limit.
  std::uint64_t capacity = 0;
};

}  // namespace deltaleaf::bench::drive

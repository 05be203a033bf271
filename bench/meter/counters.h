#pragma once

#include <cstdint>

namespace deltaleaf::bench {

/// What the meter has seen. Every field only grows, so a window is the difference of two readings.
struct Counters {
  std::uint64_t host_bytes_written = 0;
  /// Stays 0 unless the meter compresses, which it does on the emulator.
  std::uint64_t physical_bytes_written = 0;
  std::uint64_t writes = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t reads = 0;
  std::uint64_t flushes = 0;
  /// The parts of the bytes written that were charged at a close, with no sync before it.
  std::uint64_t host_bytes_unsynced = 0;
  std::uint64_t physical_bytes_unsynced = 0;
  /// These stay 0 without a flash layer, and stand still once the data has not fitted on it.
  std::uint64_t flash_bytes_written = 0;
  std::uint64_t flash_erases = 0;

  friend Counters operator-(const Counters& later, const Counters& earlier) {
    return {later.host_bytes_written - earlier.host_bytes_written,
            later.physical_bytes_written - earlier.physical_bytes_written,
            later.writes - earlier.writes,
            later.bytes_read - earlier.bytes_read,
            later.reads - earlier.reads,
            later.flushes - earlier.flushes,
            later.host_bytes_unsynced - earlier.host_bytes_unsynced,
            later.physical_bytes_unsynced - earlier.physical_bytes_unsynced,
            later.flash_bytes_written - earlier.flash_bytes_written,
            later.flash_erases - earlier.flash_erases};
  }
};

}  // namespace deltaleaf::bench

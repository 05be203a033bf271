#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "meter/drive.h"
#include "meter/write_map.h"
#include "run/timeline.h"
#include "run/worker.h"

namespace deltaleaf::bench {

/// What one run of a job saw. Ratios are left to the output.
struct Measurement {
  std::string engine_version;
  Facts engine_options;
  Facts engine_stats;

  std::uint64_t warmup_ops = 0;
  double warmup_seconds = 0;
  /// Absent unless the warm-up looked for a steady state.
  std::optional<bool> warmup_steady;

  /// The window's start, the end of its operations, and the end of the closing settle.
  Sample start;
  Sample stop;
  Sample settled;
  std::string ended_by;
  std::uint64_t checkpoints = 0;
  WorkTotals work;
  std::optional<std::uint64_t> kernel_bytes_written;
  double cpu_seconds = 0;

  std::uint64_t live_bytes = 0;
  Space mean_space;
  /// The size of the closed files, and the same after `shrink`. A block device has neither.
  std::optional<std::uint64_t> closed_size;
  std::optional<std::uint64_t> shrunk_size;
  /// Whether a real drive or a mount told the physical space all through the window.
  bool drive_gave_space = false;
  std::uint64_t baseline_rss = 0;
  std::uint64_t peak_rss = 0;
  std::uint64_t engine_peak_memory = 0;

  DriveReport drive;
  Timeline timeline;
  WriteGrid write_map;
};

}  // namespace deltaleaf::bench

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "deltaleaf/emulator.h"
#include "drive/probe/fit.h"
#include "drive/probe/mapping_unit.h"
#include "meter/drive.h"
#include "util/facts.h"

namespace deltaleaf::bench::drive {

struct ProbeSettings {
  DriveSettings drive;
  /// Host bytes to write for each kind of block. 0 sizes it by the counters' step.
  std::uint64_t bytes_per_row = 0;
  /// Of the drive that "emu" stands for.
  Packing packing;
  FlashOptions flash;
};

struct ProbeResult {
  Facts drive;
  std::vector<BlockCost> blocks;
  /// Nothing if the probe was inconclusive.
  std::optional<bool> compresses;
  std::optional<Fit> fit;
  MappingUnit mapping;
  /// A few sentences.
  std::string verdict;
};

/// Finds what zero-padded blocks cost on a drive, and its mapping unit. A raw device is left wiped.
ProbeResult probe(const ProbeSettings& settings);

}  // namespace deltaleaf::bench::drive

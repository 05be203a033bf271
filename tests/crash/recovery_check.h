#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "deltaleaf/emulator_faults.h"
#include "deltaleaf/options.h"
#include "support/history.h"
#include "support/random.h"

namespace deltaleaf::test {

/// A drive with its unflushed writes, and what had been promised, at one moment.
struct CrashPoint {
  std::shared_ptr<FaultyDrive> drive;
  History history;
  /// An open has returned, so the drive holds a store.
  bool created = false;
  /// The number of the write or flush before it.
  std::uint64_t after_io = 0;
};

/// Cuts the power on a copy of the drive, recovers, and requires I6 and a clean verify. At times it
/// also opens read-only, cuts the power during recovery, or commits and cuts it once more.
/// Returns the number of power cuts.
std::uint64_t check_recovery(const CrashPoint& point, const Options& options, Survival survival,
                             Random& random);

}  // namespace deltaleaf::test

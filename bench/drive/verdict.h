#pragma once

#include <cstdint>

#include "drive/counters/measurement.h"
#include "meter/drive.h"

namespace deltaleaf::bench::drive {

/// Keeps the figures that are fit to publish, and has a note that says why for each that is not.
/// `metered` is the host bytes that the bench saw the engine write, or 0 if it cannot see them.
DriveReport judge(const Measurement& measured, std::uint64_t metered);

}  // namespace deltaleaf::bench::drive

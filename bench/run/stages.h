#pragma once

#include <string>

#include "config/job.h"
#include "meter/drive.h"
#include "run/measurement.h"
#include "run/rig.h"

// The stages of one run of a job, whose engine.place is set. `label` names it in the progress line.

namespace deltaleaf::bench {

/// Writes the records in random order with ample memory, and closes the store.
void load(const Job& job, const OpenEngine& open, const std::string& label);

/// Opens the store, warms up, measures the window and verifies.
Measurement measure(const Job& job, const OpenEngine& open, Drive& drive, const std::string& label);

// The parts of measure().

/// Leaves the engine settled, and returns the host bytes that it wrote per second.
double warm_up(Rig& rig, Measurement& result);
/// Runs the window's operations, from result.start to result.stop.
void run_window(Rig& rig, Drive& drive, Measurement& result);

}  // namespace deltaleaf::bench

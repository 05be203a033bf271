#pragma once

#include "deltaleaf/backups.h"
#include "deltaleaf/emulator.h"
#include "deltaleaf/reports.h"
#include "deltaleaf/stats.h"
#include "gil.h"

namespace deltaleaf::python {

// Each gives the dataclass of the same name in deltaleaf/reports.py.

nb::object report_of(const Stats& stats);
nb::object report_of(const RuntimeStats& stats);
nb::object report_of(const Event& event);
nb::object report_of(const BackupInfo& backup);
nb::object report_of(const BackupVerifyReport& report);
nb::object report_of(const Estimate& estimate);
nb::object report_of(const VerifyReport& report);
nb::object report_of(const SalvageReport& report);
nb::object report_of(const EmulatorCounters& counters);

}  // namespace deltaleaf::python

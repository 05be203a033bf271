#pragma once

#include <functional>
#include <optional>
#include <string>

#include "deltaleaf/emulator.h"
#include "drive/counters/source.h"
#include "drive/nvme/identity.h"
#include "drive/target/target.h"
#include "meter/drive.h"
#include "util/facts.h"

namespace deltaleaf::bench::drive {

/// All that can be read from the drive under a target.
struct Instruments {
  std::optional<Identity> identity;
  std::optional<CounterSource> source;
  /// Why there is no source. Empty if the user wanted none.
  std::string why_no_source;
  std::function<std::optional<PhysicalSpace>()> physical_space = [] { return std::nullopt; };
};

using EmulatorReader = std::function<EmulatorCounters()>;

/// Chooses the counters, and reads them once so that a failure comes before any work.
/// `emulator` gives the counts when the target is "emu".
Instruments find_instruments(const Target& target, const DriveSettings& settings,
                             const EmulatorReader& emulator);

/// The drive's name and model, and the source's name.
Facts describe(const Target& target, const Instruments& instruments);

/// Why no figure for media bytes can be had, or "" if one can.
std::string why_no_media_count(const Instruments& instruments);

struct Fullness {
  double percent = 0;
  /// "flash", "file system" or "device".
  std::string of;
};

/// Nothing where neither the drive nor a file system tells.
std::optional<Fullness> read_fullness(const Target& target, const Instruments& instruments);

template <class T>
Fact fact_or_null(const std::optional<T>& value) {
  return value ? Fact(*value) : Fact();
}

inline Fact fact_or_null(const std::string& text) { return text.empty() ? Fact() : Fact(text); }

}  // namespace deltaleaf::bench::drive

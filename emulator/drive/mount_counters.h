#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "deltaleaf/emulator.h"

namespace deltaleaf::emu {

/// Every directory of a mount answers to this name without listing it.
inline constexpr std::string_view kTotalsFileName = ".deltaleaf-emu";

struct CounterField {
  const char* name;
  std::uint64_t EmulatorCounters::* member;
};

inline constexpr std::array<CounterField, 10> kCounterFields{{
    {"host_bytes_written", &EmulatorCounters::host_bytes_written},
    {"physical_bytes_written", &EmulatorCounters::physical_bytes_written},
    {"host_bytes_read", &EmulatorCounters::host_bytes_read},
    {"physical_bytes_read", &EmulatorCounters::physical_bytes_read},
    {"logical_space", &EmulatorCounters::logical_space},
    {"physical_space", &EmulatorCounters::physical_space},
    {"writes", &EmulatorCounters::writes},
    {"reads", &EmulatorCounters::reads},
    {"trims", &EmulatorCounters::trims},
    {"flushes", &EmulatorCounters::flushes},
}};

/// These belong to the whole drive, and to no file.
inline constexpr std::array<CounterField, 2> kFlashFields{{
    {"flash_bytes_written", &EmulatorCounters::flash_bytes_written},
    {"flash_erases", &EmulatorCounters::flash_erases},
}};

/// The text of the totals file: a line of "name value" for each counter.
std::string format_totals(const EmulatorCounters& counters);

/// The text of a hidden file of the mount that holds `directory`.
Result<std::string> read_mount_file(const std::filesystem::path& directory, std::string_view name);

}  // namespace deltaleaf::emu

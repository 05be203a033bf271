#pragma once

#include <cstdint>

#include "deltaleaf/emulator.h"

namespace deltaleaf::emu {

// The accounting rules, shared by the drives and the mount. A cost of 0 is an absent block.

inline void count_written(EmulatorCounters& counters, std::uint32_t cost) {
  counters.host_bytes_written += kBlockSize;
  counters.physical_bytes_written += cost;
}

inline void count_read(EmulatorCounters& counters, std::uint32_t cost) {
  counters.host_bytes_read += kBlockSize;
  counters.physical_bytes_read += cost;
}

inline void count_replaced(EmulatorCounters& counters, std::uint32_t old_cost,
                           std::uint32_t new_cost) {
  counters.physical_space = counters.physical_space - old_cost + new_cost;
  if (old_cost != 0) counters.logical_space -= kBlockSize;
  if (new_cost != 0) counters.logical_space += kBlockSize;
}

inline void count_flash(EmulatorCounters& counters, const FlashMeter& flash) {
  counters.flash_bytes_written = flash.bytes_written();
  counters.flash_erases = flash.erases();
}

inline bool fits(const EmulatorCounters& counters, std::uint64_t capacity, std::uint32_t old_cost,
                 std::uint32_t new_cost) {
  return capacity == 0 || new_cost <= old_cost ||
         counters.physical_space - old_cost + new_cost <= capacity;
}

}  // namespace deltaleaf::emu

#pragma once

#include <cstdint>
#include <optional>

#include "deltaleaf/emulator_faults.h"

namespace deltaleaf::emu {

/// Fires on the nth request that it sees, and on `count` in a row.
class Countdown {
 public:
  Countdown() = default;
  explicit Countdown(std::uint64_t nth, std::uint64_t count = 1)
      : to_skip_(nth == 0 ? 0 : nth - 1), to_fire_(nth == 0 ? 0 : count) {}

  bool tick() {
    if (to_fire_ == 0) return false;
    if (to_skip_ != 0) {
      --to_skip_;
      return false;
    }
    --to_fire_;
    return true;
  }

 private:
  std::uint64_t to_skip_ = 0;
  std::uint64_t to_fire_ = 0;
};

/// The faults that wait.
struct FaultPlan {
  Countdown power_cut;
  Countdown failed_read;
  Countdown failed_write;
  Countdown failed_flush;
  Countdown lost_write;
  Countdown misdirected_write;
  ErrorCode write_error = ErrorCode::io;
  ErrorCode flush_error = ErrorCode::io;
  Survival flush_survival = Survival::random;
  std::optional<std::uint64_t> misdirect_to;
};

}  // namespace deltaleaf::emu

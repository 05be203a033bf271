#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "deltaleaf/emulator.h"

namespace deltaleaf::bench::drive {

/// What a block of so many random bytes, followed by zeros, costs in media bytes.
struct BlockCost {
  std::size_t random_bytes = 0;
  double cost = 0;
  double error = 0;
};

struct Fit {
  Packing packing;
  /// The emulator's cost with that packing, for each measured block.
  std::vector<double> costs;
  /// The root mean square of the differences, in bytes.
  double misfit = 0;
};

/// The packing that comes closest. Of those that the errors cannot tell apart, the simplest.
Fit fit_packing(const std::vector<BlockCost>& measured);

/// As the flags of deltaleaf-bench and deltaleaf-emu.
std::string to_flags(const Packing& packing);

}  // namespace deltaleaf::bench::drive

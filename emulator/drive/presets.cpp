#include "deltaleaf/emulator.h"

namespace deltaleaf {

Result<EmulatorOptions> drive_preset(std::string_view name) {
  if (name != "polarcsd") {
    return Error(ErrorCode::invalid_argument,
                 "there is no preset '" + std::string(name) + "'; choose polarcsd");
  }
  // From the PolarStore paper, which gives no erase unit. The overhead is a block's map entry.
  return EmulatorOptions{
      .packing = {.codec = Codec::deflate, .level = 5, .rounding = 16, .block_overhead = 7},
      .fixed_blocks = 9'600'000'000'000 / kBlockSize,
      .flash = {.size = 3'840'000'000'000, .spare_percent = 4}};
}

}  // namespace deltaleaf

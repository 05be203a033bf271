#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "deltaleaf/emulator.h"

namespace deltaleaf::emu {

using Block = std::array<std::byte, kBlockSize>;
using BlockView = std::span<const std::byte, kBlockSize>;
using BlockBuffer = std::span<std::byte, kBlockSize>;

struct Compressed {
  /// Empty for a block of zeros, and the block itself if it does not shrink. It points into the
  /// input or into this thread's buffer, which the next call of compress() reuses.
  std::span<const std::byte> payload;
  /// In physical bytes, and never 0.
  std::uint32_t cost = 0;
};

Status check_packing(const Packing& packing);

/// Requires a packing that passed check_packing().
Compressed compress(const Packing& packing, BlockView block);

/// False if the payload is damaged.
[[nodiscard]] bool decompress(Codec codec, std::span<const std::byte> payload, BlockBuffer block);

}  // namespace deltaleaf::emu

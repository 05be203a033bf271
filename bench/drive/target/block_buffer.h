#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "deltaleaf/device.h"

namespace deltaleaf::bench::drive {

/// Blocks aligned for direct I/O. Each holds `random_bytes` random bytes, then zeros.
class BlockBuffer {
 public:
  explicit BlockBuffer(std::size_t blocks, std::size_t random_bytes = 0) : blocks_(blocks) {
    std::mt19937_64 random(random_bytes);
    for (Block& block : blocks_) {
      for (std::size_t at = 0; at < random_bytes; at += sizeof(std::uint64_t)) {
        const std::uint64_t word = random();
        std::memcpy(&block.bytes.at(at), &word, std::min(sizeof word, random_bytes - at));
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return blocks_.size(); }
  std::span<std::byte> bytes(std::size_t first, std::size_t count) {
    return std::as_writable_bytes(std::span(blocks_).subspan(first, count));
  }

 private:
  struct alignas(kBlockSize) Block {
    std::array<std::byte, kBlockSize> bytes{};
  };
  std::vector<Block> blocks_;
};

}  // namespace deltaleaf::bench::drive

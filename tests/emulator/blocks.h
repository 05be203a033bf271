#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "deltaleaf/device.h"

namespace deltaleaf::emulator_test {

using Bytes = std::vector<std::byte>;

/// A block of `count` random bytes, then zeros.
inline Bytes padded_block(std::size_t count, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  Bytes block(kBlockSize);
  for (std::size_t i = 0; i < count; ++i) block[i] = static_cast<std::byte>(random());
  return block;
}

inline Bytes filled(int value, std::size_t blocks = 1) {
  return Bytes(blocks * kBlockSize, static_cast<std::byte>(value));
}

inline Status write(Device& device, std::uint64_t block, const Bytes& data) {
  return device.write(std::array{WriteRequest{block, data}});
}

inline Status try_read(Device& device, std::uint64_t block, Bytes& data) {
  return device.read(std::array{ReadRequest{block, data}});
}

inline Bytes read(Device& device, std::uint64_t block, std::size_t blocks = 1) {
  Bytes data = filled(0xee, blocks);
  EXPECT_TRUE(try_read(device, block, data));
  return data;
}

inline Status trim(Device& device, std::uint64_t block, std::uint64_t count = 1) {
  return device.trim(std::array{BlockRange{block, count}});
}

inline bool fails_with(const Status& status, ErrorCode code) {
  return !status && status.error().code() == code;
}

}  // namespace deltaleaf::emulator_test

#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/checksum.h"
#include "format/geometry.h"

namespace deltaleaf::internal {

/// A Bloom filter of one word for the keys in a leaf's log. A lookup that it rules out reads one
/// block of the page, and not the log.
struct LogFilter {
  static constexpr std::uint64_t kFull = ~std::uint64_t{0};
  /// With more bits set it rules out too little to be worth storing.
  static constexpr int kMostBits = 48;

  std::uint64_t bits = 0;

  /// The stored key is `prefix`, then `rest`.
  void add(std::string_view prefix, std::string_view rest) {
    if (bits == kFull) return;
    std::array<char, kMaxStoredKeySize> key;
    bits |= bits_of({key.data(), copy_bytes(copy_bytes(key.data(), prefix), rest)});
    if (std::popcount(bits) > kMostBits) bits = kFull;
  }

  [[nodiscard]] bool may_hold(std::string_view key) const {
    return bits == kFull || (bits != 0 && (bits_of(key) & ~bits) == 0);
  }

 private:
  static std::uint64_t bits_of(std::string_view key) {
    const std::uint64_t hash = checksum64(key);
    return std::uint64_t{1} << hash % 64 | std::uint64_t{1} << hash / 64 % 64;
  }
};

}  // namespace deltaleaf::internal

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "deltaleaf/device.h"

namespace deltaleaf::internal {

/// A block number. Block 0 is a superblock, so it also serves as "none".
enum class Address : std::uint64_t { none = 0 };

/// A commit's place in the order. All changes of one commit share it.
enum class Sequence : std::uint64_t { none = 0, newest = ~std::uint64_t{0} };

constexpr std::uint64_t number(Address address) { return static_cast<std::uint64_t>(address); }
constexpr std::uint64_t number(Sequence sequence) { return static_cast<std::uint64_t>(sequence); }
constexpr Address operator+(Address a, std::uint64_t blocks) { return Address{number(a) + blocks}; }
constexpr Sequence operator+(Sequence s, std::uint64_t n) { return Sequence{number(s) + n}; }
constexpr Sequence operator-(Sequence s, std::uint64_t n) { return Sequence{number(s) - n}; }

/// The commits from `first` to `last`, both included.
struct SequenceRange {
  Sequence first = Sequence::none;
  Sequence last = Sequence::none;

  [[nodiscard]] bool contains(Sequence sequence) const {
    return first <= sequence && sequence <= last;
  }
  [[nodiscard]] bool overlaps(SequenceRange other) const {
    return first <= other.last && other.first <= last;
  }
};

/// Adjacent blocks.
struct Run {
  Address start = Address::none;
  std::uint64_t blocks = 0;

  [[nodiscard]] bool empty() const { return blocks == 0; }
  [[nodiscard]] Address end() const { return start + blocks; }
  [[nodiscard]] bool overlaps(Run other) const {
    return start < other.end() && other.start < end();
  }
};

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kCacheLine = 64;

constexpr std::uint64_t divide_up(std::uint64_t n, std::uint64_t unit) {
  return (n + unit - 1) / unit;
}
constexpr std::uint64_t round_up(std::uint64_t n, std::uint64_t unit) {
  return divide_up(n, unit) * unit;
}
constexpr std::uint64_t blocks_for(std::uint64_t bytes) { return divide_up(bytes, kBlockSize); }

/// Scatters the bits of `x`, for hash tables and jitter.
constexpr std::uint64_t scatter(std::uint64_t x) {
  x *= 0x9E3779B97F4A7C15;
  x ^= x >> 32;
  x *= 0xD6E8FEB86659FD93;
  return x ^ (x >> 32);
}

}  // namespace deltaleaf::internal

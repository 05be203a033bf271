#pragma once

#include <cstdint>

namespace deltaleaf::bench {

/// SplitMix64's output function. No two inputs give the same output.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// SplitMix64: a nanosecond a number, and the same numbers on every platform.
class Random {
 public:
  /// Each `stream` of a seed is independent of the others.
  Random(std::uint64_t seed, std::uint64_t stream)
      : state_(scramble(scramble(seed + kStep) + stream)) {}

  std::uint64_t next() { return scramble(state_ += kStep); }
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }
  /// From 0 up to, but not including, 1.
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  std::uint64_t state_;
};

}  // namespace deltaleaf::bench

#pragma once

#include <chrono>
#include <cstdint>

namespace deltaleaf::bench {

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;
inline constexpr std::uint64_t kTiB = 1024 * kGiB;

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

constexpr double real(std::uint64_t count) { return static_cast<double>(count); }

/// Rounds down, and saturates far above any count that a run can reach.
constexpr std::uint64_t whole(double amount) {
  constexpr double kCeiling = 0x1p62;
  return static_cast<std::uint64_t>(amount < kCeiling ? amount : kCeiling);
}

constexpr std::uint64_t divide_up(std::uint64_t amount, std::uint64_t unit) {
  return (amount + unit - 1) / unit;
}

}  // namespace deltaleaf::bench

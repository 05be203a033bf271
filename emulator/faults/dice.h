#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace deltaleaf::emu {

/// SplitMix64. The standard's distributions differ between libraries, and a seed must not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// Requires a bound above 0.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  bool chance(unsigned percent) { return below(100) < percent; }

  void fill(std::span<std::byte> bytes) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bits = i % 8 == 0 ? next() : bits >> 8;
      bytes[i] = static_cast<std::byte>(bits);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace deltaleaf::emu

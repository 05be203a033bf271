#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace deltaleaf::test {

/// Avoids the standard distributions, whose results differ between libraries, so that a seed
/// replays everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t next() { return engine_(); }
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  /// Both ends included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  bool one_in(std::uint64_t times) { return below(times) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return std::data(choices)[below(choices.size())];
  }

  /// Incompressible.
  std::string bytes(std::size_t size) {
    std::string result(size, '\0');
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      const std::uint64_t word = next();
      std::memcpy(&result[at], &word, std::min(sizeof word, size - at));
    }
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace deltaleaf::test

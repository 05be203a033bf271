#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// A Bloom filter of any number of bytes but 0. `hash` is checksum64() of a stored key.

namespace deltaleaf::internal::bloom {

/// Calls visit(byte, mask) for each of a key's bits, until that returns false.
template <class Visit>
bool for_each_probe(std::uint64_t hash, std::size_t filter_bytes, Visit visit) {
  constexpr int kProbes = 8;
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  for (int i = 0; i < kProbes; ++i, hash *= kMixer) {
    const std::uint64_t bit = (hash >> 32) * filter_bytes * 8 >> 32;
    if (!visit(bit / 8, static_cast<char>(1U << bit % 8))) return false;
  }
  return true;
}

inline void add(std::span<char> filter, std::uint64_t hash) {
  for_each_probe(hash, filter.size(), [&](std::size_t byte, char mask) {
    filter[byte] = static_cast<char>(filter[byte] | mask);
    return true;
  });
}

inline bool may_hold(std::string_view filter, std::uint64_t hash) {
  return for_each_probe(hash, filter.size(),
                        [&](std::size_t byte, char mask) { return (filter[byte] & mask) != 0; });
}

}  // namespace deltaleaf::internal::bloom

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/types.h"
#include "memory/pool.h"

namespace deltaleaf::internal {

/// Remembers about the last `size` addresses, a power of two, by a few bits of each.
class RecentMisses {
 public:
  RecentMisses(Pool& pool, std::size_t size) : sets_(size / kMarksPerSet, pool) {}

  /// Notes a miss, and tells whether the same one came not long ago.
  bool repeats(Address address) {
    const std::uint64_t hash = scatter(number(address));
    const auto mark = static_cast<std::uint16_t>(hash >> 48 | 1);
    std::atomic<std::uint64_t>& set = sets_[hash & (sets_.size() - 1)];
    const std::uint64_t before = set.load(std::memory_order_relaxed);
    auto marks = std::bit_cast<std::array<std::uint16_t, kMarksPerSet>>(before);
    if (std::ranges::find(marks, mark) != marks.end()) return true;
    // At random, or keys that come in a cycle would push each other out for ever.
    marks[scatter(before ^ hash) % kMarksPerSet] = mark;
    set.store(std::bit_cast<std::uint64_t>(marks), std::memory_order_relaxed);
    return false;
  }

  /// It may not be used afterwards.
  void close() { release(sets_); }

 private:
  static constexpr std::size_t kMarksPerSet = 4;

  PoolVector<std::atomic<std::uint64_t>> sets_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <atomic>
#include <cstdint>

#include "base/pool.h"
#include "base/types.h"

namespace deltaleaf::internal {

/// Remembers about the last `size` addresses, a power of two, by a few bits of each.
class RecentMisses {
 public:
  RecentMisses(Pool& pool, std::size_t size) : marks_(size, pool) {}

  /// Notes a miss, and tells whether the same one came not long ago.
  bool repeats(Address address) {
    const std::uint64_t hash = scatter(number(address));
    const auto mark = static_cast<std::uint16_t>(hash >> 48 | 1);
    return marks_[hash & (marks_.size() - 1)].exchange(mark, std::memory_order_relaxed) == mark;
  }

 private:
  PoolVector<std::atomic<std::uint16_t>> marks_;
};

}  // namespace deltaleaf::internal

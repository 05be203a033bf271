#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "base/store_clock.h"
#include "format/record.h"

namespace deltaleaf::internal {

/// From when on it pays to rewrite a leaf for its expired records, in seconds since 1970.
using SweepTime = std::uint32_t;

inline constexpr SweepTime kNoSweep = std::numeric_limits<SweepTime>::max();

inline SweepTime sweep_time_of(Time expiry) {
  return static_cast<SweepTime>(std::min<Time>(divide_up(expiry, 1000), kNoSweep));
}

inline bool is_due(SweepTime sweep, Time now) { return sweep != kNoSweep && sweep <= now / 1000; }

struct LeafRef;

/// Keeps a leaf's reference up to date on what its records own, and on when they expire.
class LeafAccount {
 public:
  [[gnu::always_inline]] void add(const Record& record, std::size_t prefix_size) {
    if (record.kind == Kind::steps || record.kind == Kind::put_large) [[unlikely]] {
      add_rare(record, prefix_size);
    }
  }

  /// These two add what it has been given since the last of them. `ref` has its weight already.
  void settle_page(LeafRef& ref);
  void settle_log(LeafRef& ref);

 private:
  void add_rare(const Record& record, std::size_t prefix_size);
  std::uint64_t settle(LeafRef& ref);

  std::uint64_t large_bytes_ = 0;
  bool has_steps_ = false;
  // When each expires, and the bytes that this frees.
  std::vector<std::pair<Time, std::uint64_t>> expiring_;
};

}  // namespace deltaleaf::internal

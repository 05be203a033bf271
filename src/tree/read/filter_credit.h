#pragma once

#include <atomic>

namespace deltaleaf::internal {

/// Decides when a lookup reads a whole page, to leave a filter of it in the cache. Each read that a
/// filter saves pays for another, and lookups in vain for a few. So filters that are evicted unused
/// cost little, and those that pay spread fast. Updates that race may get lost.
class FilterCredit {
 public:
  void looked_in_vain() { add(1); }
  void saved_a_read() { add(kPrice); }
  bool spend() {
    const unsigned credit = credit_.load(std::memory_order_relaxed);
    if (credit >= kPrice) credit_.store(credit - kPrice, std::memory_order_relaxed);
    return credit >= kPrice;
  }

 private:
  static constexpr unsigned kPrice = 16;
  static constexpr unsigned kMost = 64 * kPrice;

  // Once all pages have filters, it is only read.
  void add(unsigned amount) {
    const unsigned credit = credit_.load(std::memory_order_relaxed);
    if (credit < kMost) credit_.store(credit + amount, std::memory_order_relaxed);
  }

  std::atomic<unsigned> credit_{0};
};

}  // namespace deltaleaf::internal

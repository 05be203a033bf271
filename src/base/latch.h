#pragma once

#include <atomic>

#include "base/lock_order.h"

namespace deltaleaf::internal {

/// Waits a little longer on each call: it spins, then yields, then sleeps.
class Backoff {
 public:
  void wait();

 private:
  unsigned rounds_ = 0;
};

/// Waits until it has changed `held` from false to true.
void take_contended(std::atomic<bool>& held);

/// A lock for sections far shorter than a system call. Unlocking wakes nobody, so it never
/// enters the kernel; a waiter whose holder was preempted yields and then polls.
template <Rank kRank>
class Latch {
 public:
  void lock() {
    lock_order::taking(kRank);
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      take_contended(held_);
    }
  }
  void unlock() {
    held_.store(false, std::memory_order_release);
    lock_order::released(kRank);
  }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace deltaleaf::internal

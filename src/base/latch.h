#pragma once

#include <atomic>

namespace deltaleaf::internal {

/// Waits a little longer on each call: it spins, then yields, then sleeps.
class Backoff {
 public:
  void wait();

 private:
  unsigned rounds_ = 0;
};

/// A lock for sections far shorter than a system call. Unlocking wakes nobody, so it never
/// enters the kernel; a waiter whose holder was preempted yields and then polls.
class Latch {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      lock_contended();
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  void lock_contended();

  std::atomic<bool> held_{false};
};

}  // namespace deltaleaf::internal

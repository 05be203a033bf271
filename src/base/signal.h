#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace deltaleaf::internal {

/// Lets a thread sleep until a condition may have changed, whatever guards that condition: take a
/// ticket, test the condition, and wait on the ticket. A notify after the ticket is never missed.
class Signal {
 public:
  using Ticket = std::uint64_t;

  [[nodiscard]] Ticket ticket() const { return count_.load(); }

  void notify() {
    count_.fetch_add(1);
    if (waiters_.load() == 0) return;
    {
      const std::lock_guard lock(mutex_);
    }
    changed_.notify_all();
  }

  void wait(Ticket ticket, std::chrono::microseconds at_most) {
    std::unique_lock lock(mutex_);
    waiters_.fetch_add(1);
    changed_.wait_for(lock, at_most, [&] { return count_.load() != ticket; });
    waiters_.fetch_sub(1);
  }

 private:
  std::atomic<Ticket> count_{0};
  std::atomic<unsigned> waiters_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace deltaleaf::internal

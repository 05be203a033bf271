#pragma once

#include <atomic>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/executor.h"
#include "base/fork_guard.h"
#include "deltaleaf/event.h"

namespace deltaleaf::internal {

/// Keeps events from where they happen, under any lock, until the program's handler can be called.
class EventQueue {
 public:
  explicit EventQueue(EventHandler handler) : handler_(std::move(handler)) {}

  [[nodiscard]] bool has_handler() const { return handler_ != nullptr; }
  /// One that repeats an event that still waits joins it. Without memory it is lost.
  void post(Event::Kind kind, std::string_view message,
            std::chrono::nanoseconds duration = {}) noexcept;

  /// From now on its threads deliver.
  void start(Executor& executor);
  /// Delivers what is left, and nothing later.
  void stop() noexcept;
  /// For a store that has no threads. The caller holds no lock.
  void deliver_if_threadless() noexcept {
    if (waits_for_caller_.load(std::memory_order_relaxed) && !fork_.in_child()) [[unlikely]] {
      deliver();
    }
  }

 private:
  void deliver() noexcept;

  const EventHandler handler_;
  ForkGuard fork_;
  std::atomic<bool> waits_for_caller_{false};
  std::mutex mutex_;
  // The mutex guards these.
  std::vector<Event> waiting_;
  std::string last_damage_;
  bool has_threads_ = false;
  bool is_delivering_ = false;
  bool stopped_ = false;
  Chore delivery_;
};

}  // namespace deltaleaf::internal

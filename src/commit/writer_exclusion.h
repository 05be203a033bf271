#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "base/signal.h"
#include "base/store_state.h"
#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// Keeps all writers but one out, as an overhaul or a range removal needs.
class WriterExclusion {
 public:
  struct Release {
    void operator()(WriterExclusion* exclusion) const;
  };
  /// While it lives, other writers wait.
  using Hold = std::unique_ptr<WriterExclusion, Release>;

  WriterExclusion(const StoreState& state, CommitLatch& latch) : state_(state), latch_(latch) {}

  /// Waits for whoever holds it.
  Result<Hold> acquire();
  /// Notes which thread would wait for itself if it wrote.
  void move_to_this_thread() { owner_.store(std::this_thread::get_id()); }
  /// It changes only under the commit latch.
  [[nodiscard]] bool is_held() const { return held_; }
  /// Returns once it may have been released. It refuses the thread that holds it.
  Status wait();
  /// So that those who wait notice that the store is closing.
  void wake_waiters() { released_.notify(); }

 private:
  const StoreState& state_;
  CommitLatch& latch_;
  Published<bool> held_;
  std::atomic<std::thread::id> owner_;
  Signal released_;
};

}  // namespace deltaleaf::internal

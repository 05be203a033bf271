#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "base/signal.h"
#include "db/flush_scheduler.h"

namespace deltaleaf::internal {

class Engine;

/// Sees that flushes, checkpoints and WAL syncs happen in time: on background threads, or in the
/// callers where there are none, and always in a writer that would otherwise have to wait.
class Upkeep {
 public:
  explicit Upkeep(Engine& engine) : engine_(engine) {}
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;
  ~Upkeep() { stop(); }

  Status start();
  void stop();

  /// Whether a commit of this size should call make_room() first.
  [[nodiscard]] bool is_pressed(std::size_t incoming) const {
    return pressed_.load(std::memory_order_relaxed) || incoming > kLargeCommit;
  }
  Status make_room(std::size_t incoming);
  Status make_wal_room();
  /// Fails while the device is full.
  Status admit_put();
  /// Call it after a commit that took memory, or that left the WAL with work to do.
  void after_commit();
  /// Does some of the flushes that memory calls for, if any.
  Status catch_up();
  /// Lets the budget follow the traffic.
  void rebalance();

 private:
  static constexpr std::size_t kLargeCommit = 8 * kKiB;
  using Clock = std::chrono::steady_clock;

  Result<bool> flush_or_cut(std::size_t incoming);
  Status make_room_for_removes();
  Status checkpoint_if_due();
  void run_flusher();
  void run_checkpointer();
  void run_syncer();
  void rest(Signal& signal, Signal::Ticket ticket, bool failed);

  Engine& engine_;
  std::vector<std::thread> threads_;
  std::atomic<bool> background_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> pressed_{false};
  Signal checkpoint_due_;
  Signal wal_filling_;
  Signal stop_;
  // Under the checkpointer's turn.
  std::size_t pending_when_relieved_ = 0;
  unsigned refusals_ = 0;
  Clock::time_point last_refusal_;
  Sequence last_when_refused_ = Sequence::none;
};

}  // namespace deltaleaf::internal

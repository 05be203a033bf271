#pragma once

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "runtime/pacer.h"

namespace deltaleaf::internal {

/// The store's threads: some that flush, one for checkpoints and expiry, and one that syncs the
/// WAL. Work that fails is tried again later. A caller who needs it done does it, and gets the
/// error.
class Workers {
 public:
  Workers(const CheckpointParts& parts, Checkpointer& checkpointer, Pacer& pacer)
      : parts_(parts), checkpointer_(checkpointer), pacer_(pacer) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { stop(); }

  /// Without an interval, there is no WAL to sync.
  Status start(std::size_t flushers, std::optional<std::chrono::milliseconds> sync_interval);
  void stop();

 private:
  using Clock = std::chrono::steady_clock;
  /// Does one piece of work, or waits for some with the ticket.
  using Job = Status (Workers::*)(Signal::Ticket);

  void spawn(const char* name, Signal& signal, Job job);
  Status flush(Signal::Ticket ticket);
  Status checkpoint(Signal::Ticket ticket);
  Status sync(Signal::Ticket ticket);

  const CheckpointParts parts_;
  Checkpointer& checkpointer_;
  Pacer& pacer_;
  std::vector<std::thread> threads_;
  std::atomic<bool> stopping_{false};
  Signal stop_;
  // The checkpoint thread's own.
  Clock::time_point next_sweep_;
  // The syncing thread's own.
  std::chrono::microseconds sync_period_{};
  Clock::time_point next_sync_;
};

}  // namespace deltaleaf::internal

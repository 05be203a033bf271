#pragma once

#include <atomic>
#include <chrono>

#include "runtime/pacer.h"

namespace deltaleaf::internal {

/// A store's chores: flushes, upkeep (checkpoints, expiry and stale blocks), and the WAL. Work that
/// fails is tried again later. A caller who needs it done does it, and gets the error. Once nothing
/// has been committed for a while and nothing is left, no timer runs.
class Workers {
 public:
  struct Terms {
    std::size_t flushers = 0;
    /// Without it, there is no WAL to sync.
    std::optional<std::chrono::milliseconds> sync_interval;
    /// The program's own clock may jump at any time.
    bool has_own_clock = false;
  };

  Workers(const CheckpointParts& parts, Checkpointer& checkpointer, Pacer& pacer)
      : parts_(parts), storage_(parts.tree.storage()), checkpointer_(checkpointer), pacer_(pacer) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { stop(); }

  Status start(Executor& executor, const Terms& terms);
  void stop();

 private:
  using Clock = std::chrono::steady_clock;
  /// Does one piece of work.
  using Job = Result<Chore::Again> (Workers::*)();

  /// How many of one chore's rounds in a row have found no new commit.
  struct Lull {
    Sequence last = Sequence::none;
    unsigned rounds = 0;
  };

  void start(Chore& chore, Executor& executor, Chore::Terms terms, Job job);
  Result<Chore::Again> flush();
  Result<Chore::Again> upkeep();
  Result<Chore::Again> sync();
  /// Whether writers wait for flushes, or lately have.
  bool is_pressed();
  Status use_spare_time();
  Status sweep_if_due();
  bool may_sleep(Lull& lull);

  const CheckpointParts parts_;
  const Storage& storage_;
  Checkpointer& checkpointer_;
  Pacer& pacer_;
  bool has_own_clock_ = false;
  std::atomic<std::uint64_t> stalls_seen_{0};
  std::atomic<Clock::time_point> pressed_until_{};

  // The upkeep's own.
  Lull upkeep_lull_;
  Clock::time_point next_round_;
  Clock::time_point next_sweep_;
  SweepTime first_expiry_ = 0;
  // The WAL chore's own.
  Lull sync_lull_;
  std::chrono::microseconds sync_period_{};
  std::optional<Clock::time_point> next_sync_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <atomic>
#include <chrono>

#include "base/signal.h"
#include "checkpoint/checkpointer.h"
#include "memory/budget_split.h"
#include "runtime/expiry_sweep.h"
#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// Sees that flushes and checkpoints happen in time. It wakes the workers, or does their work where
/// there are none, and makes a writer that has got too far ahead do that work itself.
class Pacer {
 public:
  /// `has_workers` tells whether threads wait for its signals.
  Pacer(const CheckpointParts& parts, Checkpointer& checkpointer, const MemoryLimits& limits,
        BudgetSplit& split, ReadPath& reads, bool has_workers)
      : parts_(parts),
        storage_(parts.tree.storage()),
        state_(storage_.state),
        checkpointer_(checkpointer),
        limits_(limits),
        split_(split),
        reads_(reads),
        has_workers_(has_workers) {}

  /// Returns once a commit of this size may go ahead. On a full device it refuses puts.
  Status admit(std::size_t bytes, bool has_puts) {
    if (!pressed_.load(std::memory_order_relaxed) && bytes <= kLargeCommit && !state_.is_full())
        [[likely]] {
      return {};
    }
    return hold_back(bytes, has_puts);
  }
  Status make_wal_room();
  /// Call it after a commit that took memory, or that left the WAL with work to do.
  void after_commit() noexcept;
  /// Does some of the flushes that memory calls for, if any.
  Status catch_up();
  /// Lets the budget follow the traffic.
  void rebalance();

  // The workers' jobs, and what wakes them.

  /// False if there was nothing that this thread could do.
  Result<bool> flush(FlushScheduler::Shortage shortage = {});
  Status checkpoint_if_due();
  /// Lets the space of expired records return.
  Status sweep() { return ExpirySweep(parts_, checkpointer_, reads_).run(); }
  Signal& checkpoint_due() { return checkpoint_due_; }
  Signal& wal_filling() { return wal_filling_; }

  [[nodiscard]] std::uint64_t write_stalls() const { return write_stalls_; }

 private:
  static constexpr std::size_t kLargeCommit = 8 * kKiB;
  using Clock = std::chrono::steady_clock;

  Status hold_back(std::size_t bytes, bool has_puts);
  Status make_room_in_memory(std::size_t bytes);
  Status secure_headroom(std::size_t bytes);
  [[nodiscard]] bool headroom_is_off(const StoreGauges& store) const;
  Status help_or_wait(FlushScheduler::Shortage shortage, Signal::Ticket ticket);
  Status admit_when_full(bool has_puts);

  const CheckpointParts parts_;
  const Storage& storage_;
  StoreState& state_;
  Checkpointer& checkpointer_;
  const MemoryLimits& limits_;
  BudgetSplit& split_;
  ReadPath& reads_;
  const bool has_workers_;
  // The next commit should not go ahead unchecked. The first one secures the headroom.
  std::atomic<bool> pressed_{true};
  std::atomic<std::uint64_t> write_stalls_{0};
  Signal checkpoint_due_;
  Signal wal_filling_;

  // For a full device. The checkpoint lock guards them.
  Published<std::size_t> pending_when_stored_;
  Published<std::uint64_t> wal_when_stored_;
  unsigned refusals_ = 0;
  Clock::time_point last_refusal_;
  Sequence last_when_refused_ = Sequence::none;
};

}  // namespace deltaleaf::internal

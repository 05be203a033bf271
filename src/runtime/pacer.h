#pragma once

#include <atomic>
#include <chrono>

#include "base/signal.h"
#include "checkpoint/checkpointer.h"
#include "memory/budget_split.h"
#include "runtime/expiry_sweep.h"
#include "runtime/sharing.h"
#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// Sees that flushes and checkpoints happen in time. It wakes the workers, or does their work where
/// there are none, and makes a writer that has got too far ahead do that work itself.
class Pacer final : public Sharing::Member {
 public:
  /// `has_workers` tells whether its chores will run. `sharing` is null for a budget of its own.
  Pacer(const CheckpointParts& parts, Checkpointer& checkpointer, const MemoryLimits& limits,
        BudgetSplit& split, Sharing* sharing, ReadPath& reads, bool has_workers)
      : Member(parts.tree.storage().pool.plan()),
        parts_(parts),
        storage_(parts.tree.storage()),
        state_(storage_.state),
        checkpointer_(checkpointer),
        limits_(limits),
        split_(split),
        sharing_(sharing),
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
  /// Call it after a commit that took memory, left the WAL with work to do, or found it asleep.
  void after_commit() noexcept;
  /// Does some of the flushes that memory calls for, if any.
  Status catch_up();
  /// Lets the budget follow the traffic.
  void rebalance();

  // The workers' jobs, and what wakes them.

  /// False if there was nothing that this thread could do.
  Result<bool> flush(FlushScheduler::Shortage shortage = {});
  Status checkpoint_if_due();
  /// Lets the space of expired records return, and tells when more will be due.
  Result<SweepTime> sweep() { return ExpirySweep(parts_, checkpointer_, reads_).run(); }
  Chore& upkeep() { return upkeep_; }
  Chore& wal_upkeep() { return wal_upkeep_; }
  /// The workers are about to stop their timers, so the next commit has to wake them.
  void fall_asleep() { is_asleep_ = has_workers_; }
  [[nodiscard]] bool is_asleep() const { return is_asleep_.load(std::memory_order_acquire); }

  [[nodiscard]] std::size_t pending_bytes() const override { return parts_.tree.queue().bytes(); }
  [[nodiscard]] std::size_t fullest_segment() const override;
  bool give_memory_back() noexcept override;

  [[nodiscard]] std::uint64_t write_stalls() const { return write_stalls_; }

 private:
  static constexpr std::size_t kLargeCommit = 8 * kKiB;
  using Clock = std::chrono::steady_clock;

  Status hold_back(std::size_t bytes, bool has_puts);
  Status secure_reserve();
  Status make_room_in_memory(std::size_t bytes);
  Status pay_for_excess();
  void count_writes();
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
  BudgetSplit::Traffic seen_by_split_;
  Sharing* const sharing_;
  ReadPath& reads_;
  const bool has_workers_;
  // The next commit should not go ahead unchecked. The first secures reserve and headroom.
  std::atomic<bool> pressed_{true};
  std::atomic<bool> has_seen_to_reserve_{false};
  std::atomic<std::uint64_t> write_stalls_{0};
  std::atomic<bool> is_asleep_{false};
  std::atomic<std::uint64_t> writes_counted_{0};
  // Flushes for other stores have left nothing pending, but branches and segments.
  std::atomic<bool> has_idle_nodes_{false};
  Chore upkeep_;
  Chore wal_upkeep_;

  // For a full device. The checkpoint lock guards them.
  Published<std::size_t> pending_when_stored_;
  Published<std::uint64_t> wal_when_stored_;
  unsigned refusals_ = 0;
  Clock::time_point last_refusal_;
  Sequence last_when_refused_ = Sequence::none;
};

}  // namespace deltaleaf::internal

#pragma once

#include <atomic>
#include <mutex>

#include "checkpoint/checkpoint_writer.h"
#include "checkpoint/tail_cutter.h"

namespace deltaleaf::internal {

/// Proof that the caller is the one who may take checkpoints and pause flushes.
using CheckpointLock = std::unique_lock<Mutex<Rank::checkpoint>>;

/// Takes checkpoints, one at a time: it flushes what each needs, and has it written.
class Checkpointer {
 public:
  Checkpointer(const CheckpointParts& parts, History& history, const CheckpointPolicy& policy,
               Superblock superblock)
      : parts_(parts),
        state_(parts.tree.storage().state),
        history_(history),
        policy_(policy),
        writer_(parts, policy, std::move(superblock)),
        tail_(parts, writer_) {}

  CheckpointLock lock();
  /// For one who takes it again and again: a mutex alone would let those who wait starve.
  CheckpointLock lock_after_others();

  /// In an overhaul it commits nothing, and frees only what is safe to.
  Status checkpoint(const CheckpointLock& lock, CheckpointDepth depth);
  /// True if more may be left. It takes the lock.
  bool clear_some_stale_blocks(Space::Stale which);
  /// Whether garbage may be freed during the overhaul that begins now.
  void begin_overhaul(const CheckpointLock& lock);
  /// For one that a closing store leaves unfinished. Readers and workers go on for a while, and the
  /// last checkpoint still refers to those blocks.
  void abandon_overhaul(std::unique_ptr<Timeline::Registration> moment,
                        std::unique_ptr<Space::Pin> blocks) {
    abandoned_ = {std::move(moment), std::move(blocks)};
  }
  /// Makes durable what an overhaul has flushed.
  Status commit_overhaul(const CheckpointLock& lock);
  /// Finds WAL room for a commit that waits for it.
  Status meet_wal_demand(const CheckpointLock& lock);

  /// On a full device: flushes what is pending, and frees all that can be freed.
  Status store_pending(const CheckpointLock& lock);
  /// After that, it ends the refusal of puts if the reserve and the headroom fit.
  Status resume_puts(const CheckpointLock& lock);

  CheckpointWriter& writer(const CheckpointLock&) { return writer_; }
  TailCutter& tail(const CheckpointLock&) { return tail_; }

  // These need no lock.

  [[nodiscard]] const CheckpointPolicy& policy() const { return policy_; }
  [[nodiscard]] StoreGauges gauges() const { return writer_.gauges(); }
  [[nodiscard]] std::optional<CheckpointDepth> due() const;
  void count_large_value(std::uint64_t blocks) { writer_.large_value_blocks += blocks; }
  [[nodiscard]] std::uint64_t checkpoints() const { return writer_.checkpoints(); }
  [[nodiscard]] std::uint32_t format_version() const { return writer_.format_version(); }

 private:
  Status run(CheckpointDepth depth);
  Status run_when_full(CheckpointDepth depth);
  Status flush_overdue();
  Status flush_through(Sequence through);

  const CheckpointParts parts_;
  StoreState& state_;
  History& history_;
  const CheckpointPolicy& policy_;
  std::pair<std::unique_ptr<Timeline::Registration>, std::unique_ptr<Space::Pin>> abandoned_;

  Mutex<Rank::checkpoint> mutex_;
  std::atomic<unsigned> waiting_{0};
  // Guarded by the mutex.
  CheckpointWriter writer_;
  TailCutter tail_;
  Published<bool> overhaul_frees_garbage_;
};

}  // namespace deltaleaf::internal

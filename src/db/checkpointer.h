#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "db/timeline.h"
#include "wal/wal_plan.h"

namespace deltaleaf::internal {

class Engine;

/// Takes cuts and checkpoints, one at a time.
class Checkpointer {
 public:
  /// Proof that the caller has the turn.
  using Turn = std::unique_lock<std::mutex>;

  enum class Depth : std::uint8_t {
    /// Flushes only the deltas that hold the WAL back. Without a WAL, that is all.
    light,
    /// Flushes every commit that is visible.
    full,
    /// Also gives the WAL's space back. No commit may be under way.
    final,
  };

  Checkpointer(Engine& engine, Superblock superblock)
      : engine_(engine), superblock_(std::move(superblock)) {}

  Turn take_turn();
  /// For one who takes it again and again: a mutex alone would let those who wait starve.
  Turn take_turn_after_others();
  Turn try_turn() { return {mutex_, std::try_to_lock}; }

  /// If the device is full, it first stores the removes, and frees what they leave behind. While
  /// readers are frozen it commits nothing, and only frees what is garbage already.
  Status checkpoint(const Turn& turn, Depth depth);
  /// Makes durable what was flushed while readers were frozen.
  Status commit_frozen(const Turn& turn);
  /// Finds WAL room for a commit that waits for it.
  Status meet_wal_demand(const Turn& turn);
  /// Lets the flusher pass the oldest snapshot.
  Status cut_oldest(const Turn& turn);
  /// Stores pending removes, and frees their space.
  Status relieve(const Turn& turn);
  /// Ends the refusal of puts, if the reserve and all that is pending fit now.
  Status resume_puts(const Turn& turn);
  /// Pins the tree of the last checkpoint, which must be the live one.
  std::shared_ptr<const PinnedRoot> pin_checkpoint(const Turn& turn);
  /// Makes the next checkpoint happen even if no commit is new.
  void mark_changed(const Turn&) { changed_ = true; }

  [[nodiscard]] const Superblock& superblock(const Turn&) const { return superblock_; }

  /// The checkpoint that the store needs now, if any.
  [[nodiscard]] std::optional<Depth> due() const;
  /// Whether it is so far behind that writers should wait for it.
  [[nodiscard]] bool overdue() const;
  void count_large_value(std::uint64_t blocks) { large_blocks_ += blocks; }

  [[nodiscard]] std::uint64_t checkpoints() const { return checkpoints_; }
  [[nodiscard]] std::uint64_t cuts() const { return cuts_; }

 private:
  Status run(Depth depth);
  Status flush_for(Depth depth);
  Status flush_through(Sequence through, bool hold);
  Status cut(Sequence at);
  Status write(Depth depth);
  Status finish(Superblock next, const WalPlan& plan);
  Status recycle();
  [[nodiscard]] bool unchanged(Depth depth) const;
  [[nodiscard]] WalSizing wal_sizing() const;
  [[nodiscard]] std::uint64_t reserve_bytes() const;
  [[nodiscard]] std::uint64_t large_value_limit() const;
  [[nodiscard]] std::uint64_t garbage_limit() const;

  Engine& engine_;
  std::mutex mutex_;
  std::atomic<unsigned> waiting_{0};
  Superblock superblock_;
  bool changed_ = false;
  Status wal_shortage_;
  // Garbage may be freed without a checkpoint only while the last attempt at one was a success.
  bool last_succeeded_ = true;
  Published<std::uint64_t> wal_blocks_at_last_;
  Published<std::uint64_t> user_bytes_at_last_;
  Published<std::uint64_t> changes_at_last_;
  Published<std::size_t> node_bytes_at_last_;
  // Written since deltas were last all flushed. Replaced values among them are not yet garbage.
  std::atomic<std::uint64_t> large_blocks_{0};
  Published<std::uint64_t> checkpoints_;
  Published<std::uint64_t> cuts_;
};

}  // namespace deltaleaf::internal

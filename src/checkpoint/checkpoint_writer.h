#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "checkpoint/checkpoint_policy.h"
#include "commit/committer.h"
#include "tree/flush/flush_scheduler.h"

namespace deltaleaf::internal {

/// What checkpoints work on.
struct CheckpointParts {
  LiveTree& tree;
  Timeline& timeline;
  FlushScheduler& scheduler;
  Committer& committer;
  Wal& wal;
  Reserve& reserve;
  FullDevice& full;

  /// Whether a snapshot, or a reader in another process, would keep the blocks that are moved.
  [[nodiscard]] bool is_read_as_it_was() const {
    return timeline.open_snapshots() != 0 || tree.storage().space.has_readers();
  }
};

/// Makes the tree durable as it is, and frees what the last checkpoint held. It flushes nothing.
/// But for gauges(), its caller holds the checkpoint lock.
class CheckpointWriter {
 public:
  CheckpointWriter(const CheckpointParts& parts, const CheckpointPolicy& policy,
                   Superblock superblock)
      : parts_(parts),
        storage_(parts.tree.storage()),
        policy_(policy),
        superblock_(std::move(superblock)),
        format_version_(superblock_.version),
        bypasses_(superblock_.bypasses) {}

  /// With `retire_wal`, an empty WAL gives up its space. `hold` ends as soon as it may.
  Status write(bool retire_wal, std::optional<Timeline::Hold>* hold = nullptr);
  /// In an overhaul: drops inner nodes from memory, and with `free_garbage` also frees that.
  Status recycle(bool free_garbage);
  /// Damaged segments cannot be flushed. If one has deltas up to `through`, this logs them again.
  Status carry_damaged_deltas(Sequence through);

  [[nodiscard]] StoreGauges gauges() const;
  [[nodiscard]] const Superblock& superblock() const { return superblock_; }
  /// Whether the last checkpoint has every commit, and another would free nothing.
  [[nodiscard]] bool is_current() const;
  void mark_changed() { changed_ = true; }
  /// The next one commits changes that the WAL does not have.
  void note_bypass() { ++bypasses_; }
  /// Why the last checkpoint could not give the WAL the room that a commit waits for.
  const Status& wal_shortage() const { return wal_shortage_; }
  /// While it is set, a waiting commit gets its room even past the WAL's cap.
  void let_wal_pass_cap(bool on) { wal_may_pass_cap_ = on; }
  /// Checkpoints keep no larger reserve than this. With 0 they write none.
  void limit_reserve(std::optional<std::uint64_t> bytes) { reserve_limit_ = bytes; }
  Status keep_reserve();
  /// The upkeep clears stale blocks bit by bit, where a checkpoint would fill the drive's cache.
  void leave_clearing_to_upkeep(bool leaves) { upkeep_clears_ = leaves; }

  [[nodiscard]] std::uint64_t checkpoints() const { return checkpoints_; }
  [[nodiscard]] std::uint32_t format_version() const { return format_version_; }
  /// The blocks of large values that may still be pending.
  std::atomic<std::uint64_t> large_value_blocks{0};

 private:
  Status capture_tree(Superblock& next, std::optional<Timeline::Hold>* hold);
  Status store_map(Superblock& next);
  Status install(Superblock next, const WalPlan& plan, const BlockSet& garbage);
  Status log(const std::function<Wal::Append()>& append);
  Status extend_wal();
  Status start_unlisted_wal_run(std::uint64_t blocks);

  const CheckpointParts parts_;
  const Storage& storage_;
  const CheckpointPolicy& policy_;
  Superblock superblock_;
  Published<std::uint32_t> format_version_;
  std::uint32_t bypasses_;
  bool changed_ = false;
  // Garbage may be freed without a checkpoint only while the last attempt at one was a success.
  bool last_succeeded_ = true;
  Status wal_shortage_;
  bool wal_may_pass_cap_ = false;
  bool upkeep_clears_ = false;
  // The last commit that logged deltas again. A checkpoint lets their first copies go.
  Sequence logged_again_ = Sequence::none;
  std::optional<std::uint64_t> reserve_limit_;
  // Runs that the WAL has left, and that the superblock still lists.
  std::vector<Run> abandoned_runs_;
  Published<std::uint64_t> wal_blocks_at_last_;
  Published<std::uint64_t> user_bytes_at_last_;
  Published<std::uint64_t> changes_at_last_;
  Published<std::size_t> node_bytes_at_last_;
  Published<std::uint64_t> checkpoints_;
};

}  // namespace deltaleaf::internal

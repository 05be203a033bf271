#pragma once

#include <algorithm>
#include <cstddef>

#include "base/shards.h"
#include "base/types.h"

namespace deltaleaf::internal {

/// Every share of the memory budget, in bytes unless it is a count. Pending deltas and the cache
/// have none: they divide what is left as BudgetSplit says.
///
/// The fields are for work in hand, and follow the budget. The functions are for what a store holds
/// on to, and follow its `share` of a budget that has several stores.
struct BudgetPlan {
  explicit BudgetPlan(std::size_t bytes, bool shared = false);

  /// What is kept for as long as the store is in use, with this many flushers.
  [[nodiscard]] std::size_t standing(std::size_t flushers) const;
  /// The most that all open snapshots, cursors and transactions can hold besides.
  [[nodiscard]] std::size_t held_for_readers() const;

  const std::size_t budget;
  /// Buffers are then freed after each use, and more is left free for them.
  const bool is_shared;
  Published<std::size_t> share;
  /// Options::delta_buffer. It is set before the store is shared.
  bool buffers_deltas = true;

  // Writing.
  /// Each of the WAL's two groups.
  [[nodiscard]] std::size_t wal_group() const {
    if (!is_shared) return largest_wal_group;
    return std::clamp(share / 16 / kBlockSize * kBlockSize, 2 * kBlockSize, largest_wal_group);
  }
  const std::size_t largest_wal_group;
  /// What a large value, the reserve or the WAL being read passes through.
  const std::size_t transfer;
  const std::size_t largest_batch;
  /// A segment of this size is flushed however much memory is free.
  const std::size_t segment_limit;
  /// Deltas may always have this much, or memory that others hold would stop writes for good.
  [[nodiscard]] std::size_t least_deltas() const { return is_shared ? share / 8 : share / 16; }

  // Flushing.
  /// Each flusher's buffer for I/O, and each of the three arrays that it keeps for sorting.
  const std::size_t flush_wave;
  const std::size_t sort_array;
  const std::size_t most_flushers;
  /// In a packed store each also holds a slice of a log, and a page before and after compression.
  const std::size_t most_packing_flushers;
  /// The most that a twig's log may hold, since a drain reads it whole. Each block is also one more
  /// filter for lookups to try, and more for a short scan to read.
  const std::size_t twig_log;
  /// Left free for what flushes and reads take in passing.
  const std::size_t flush_slack;
  /// Flushers start at most this long before writers would have to wait.
  const std::size_t flush_lead;

  // Branches and segments in memory, which only a checkpoint lets go.
  /// Without the delta buffer a flush changes few leaves, so a twig that need not be written saves
  /// far more than the leaf that its memory would hold.
  [[nodiscard]] std::size_t more_for_twigs() const {
    return buffers_deltas || is_shared || budget < 4 * kMiB ? 0 : budget * 3 / 10;
  }
  [[nodiscard]] std::size_t unwritten_twigs() const { return share / 5 + more_for_twigs(); }
  /// While all branches take no more than this, they stay, so that no write reads one twice.
  [[nodiscard]] std::size_t kept_branches() const { return share / 32; }
  /// They may grow by this much before a checkpoint is due, and by the next before writers wait.
  [[nodiscard]] std::size_t node_growth() const { return share / 4 + more_for_twigs(); }
  [[nodiscard]] std::size_t node_growth_limit() const { return share * 3 / 8 + more_for_twigs(); }
  const std::size_t node_growth_in_overhaul;
  /// If a checkpoint leaves more than this, the next one flushes all deltas.
  [[nodiscard]] std::size_t nodes_after_checkpoint() const { return share / 8; }
  const std::size_t nodes_in_replay;

  // The free map.
  /// How many of its blocks stay in memory.
  [[nodiscard]] std::size_t map_blocks() const {
    return std::clamp<std::size_t>(share / 64 / kBlockSize, 4, 256);
  }
  /// A checkpoint is due when the changes to it take this much.
  [[nodiscard]] std::size_t map_changes() const { return std::max(share / 64, 4 * kKiB); }

  // The cache.
  const std::size_t cache_buckets;
  const std::size_t missed_leaves;
  const std::size_t missed_records;
  /// Left free for those who allocate under a latch or a guard, and cannot wait for an eviction.
  const std::size_t cache_slack;
  /// While this much is free, the cache admits whatever is read.
  const std::size_t ample_room;
  /// The cache's share at first, and one step by which it follows the traffic.
  const std::size_t first_cache_share;
  const std::size_t cache_share_step;

  // Reading.
  const std::size_t read_buffers;
  const std::size_t read_batch;
  /// The batches that all scans together may have read ahead.
  static constexpr std::size_t kBatchesAhead = 5;
  /// A decoded leaf, and a cursor's copies of the deltas on it.
  static constexpr std::size_t kWindowSize = 64 * kKiB;
  /// How many cursors may keep their leaf for as long as they like, and what the others share.
  [[nodiscard]] std::size_t cursor_seats() const {
    return std::max<std::size_t>(share / 8 / kWindowSize, 1);
  }
  [[nodiscard]] std::size_t shelved_windows() const { return share / 16; }

  // Old snapshots and transactions.
  /// Past segments and the list of them. What passes these goes to the device.
  [[nodiscard]] std::size_t past_deltas() const { return share / 32; }
  [[nodiscard]] std::size_t past_directory() const { return std::max(share / 64, 8 * kKiB); }
  [[nodiscard]] std::size_t snapshot_pins() const { return share / 32; }
  [[nodiscard]] std::size_t recent_writes() const { return share / 16; }
};

}  // namespace deltaleaf::internal

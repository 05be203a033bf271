#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "deltaleaf/compression.h"
#include "deltaleaf/export.h"

namespace deltaleaf {

/// How long some calls took, in buckets that double.
struct DELTALEAF_API Histogram {
  static constexpr std::size_t kBuckets = 30;

  /// A bucket has the calls that took less than this, and at least half of it. The first has all
  /// shorter ones too, and the last all longer ones.
  static constexpr std::chrono::nanoseconds upper_bound(std::size_t bucket) {
    return std::chrono::nanoseconds(std::int64_t{128} << bucket);
  }
  /// About the time within which this fraction of the calls ended, such as 0.99. With none it is 0.
  [[nodiscard]] std::chrono::nanoseconds quantile(double fraction) const;

  std::uint64_t count = 0;
  std::chrono::nanoseconds total{0};
  std::array<std::uint64_t, kBuckets> buckets{};
};

/// Counters run from when the store was opened, or refreshed past a checkpoint. Sizes are in bytes.
struct Stats {
  /// Host bytes, by what they held.
  struct Written {
    std::uint64_t log = 0;
    std::uint64_t page = 0;
    std::uint64_t large_value = 0;
    std::uint64_t wal = 0;
    /// Inner nodes, the free map, superblocks and the reserve.
    std::uint64_t metadata = 0;
  };

  /// Under a Runtime the budget is the runtime's, and the rest is this store's part.
  struct Memory {
    std::uint64_t budget = 0;
    std::uint64_t used = 0;
    std::uint64_t peak = 0;
    /// Parts of `used`.
    std::uint64_t deltas = 0;
    std::uint64_t cache = 0;
  };

  /// Logical space. On a compressing drive the zeros in it take no flash.
  struct Space {
    /// The size of the file or device.
    std::uint64_t total = 0;
    /// Extents, inner nodes and large values of the live tree.
    std::uint64_t live = 0;
    /// No longer live, and kept for open snapshots and read-only opens.
    std::uint64_t held_by_snapshots = 0;
    /// No longer live, and free after the next checkpoint.
    std::uint64_t held_by_checkpoint = 0;
    std::uint64_t wal = 0;
    std::uint64_t reserve = 0;
    std::uint64_t free = 0;
  };

  struct Latency {
    /// Point reads, and commits without a sync. Past the first few thousand, one in 64 is timed,
    /// and counts for 64.
    Histogram get;
    Histogram commit;
    Histogram synced_commit;
    /// The store's own work: moving deltas out of memory, checkpoints, and Device::flush.
    Histogram flush;
    Histogram checkpoint;
    Histogram device_flush;
  };

  struct Stall {
    std::uint64_t count = 0;
    std::chrono::nanoseconds time{0};
  };
  /// The waits of writers, by what they waited for. The times of several threads add up.
  struct Stalls {
    /// A flush, to free memory.
    Stall memory;
    /// A checkpoint, to make room in the WAL.
    Stall wal;
    /// A checkpoint or a flush, to free space on the device.
    Stall space;
    /// A bulk load, a shrink, or a batch past the limit.
    Stall exclusive;
  };

  /// As Db::estimate gives it.
  struct TreeSize {
    /// Empty for the default tree.
    std::string name;
    std::uint64_t keys = 0;
    std::uint64_t bytes = 0;
  };

  std::uint32_t format_version = 0;
  std::uint32_t page_size = 0;
  std::uint32_t log_blocks = 0;
  /// Such as "io_uring, O_DIRECT" or "pread/pwrite, buffered".
  std::string io_path;
  bool read_only = false;
  bool out_of_space = false;

  std::uint64_t commits = 0;
  /// Keys plus values committed.
  std::uint64_t user_bytes = 0;
  Written written;
  std::uint64_t device_bytes_read = 0;
  std::uint64_t device_reads = 0;
  std::uint64_t device_writes = 0;
  std::uint64_t device_flushes = 0;

  std::uint64_t log_appends = 0;
  std::uint64_t rebases = 0;
  std::uint64_t checkpoints = 0;
  /// Times that a flush passed open snapshots, and kept its old segment for them.
  std::uint64_t cuts = 0;
  /// Times that a writer waited for the flusher or for WAL room.
  std::uint64_t write_stalls = 0;
  /// Leaf lookups by readers.
  std::uint64_t cache_hits = 0;
  std::uint64_t cache_misses = 0;

  /// Leaves in the tree, and the bytes in use in their pages.
  std::uint64_t leaves = 0;
  std::uint64_t page_bytes = 0;
  /// Snapshots, cursors and transactions now open.
  std::uint64_t open_snapshots = 0;

  Memory memory;
  Space space;

  /// Pending removes, and versions too new for their moment, that scans stepped over one by one.
  std::uint64_t deltas_skipped = 0;
  /// Below `format_version` if opening the store upgraded it.
  std::uint32_t format_version_at_open = 0;
  /// Flushes that went to a twig's log, and those that moved such a log on to the leaves.
  std::uint64_t twig_log_appends = 0;
  std::uint64_t twig_log_drains = 0;
  /// Merge operands that reads have applied, and expired records that rebases have dropped.
  std::uint64_t operands_read = 0;
  std::uint64_t records_expired = 0;
  std::uint32_t max_key_size = 0;
  Compression compression = Compression::none;
  /// What the file system does to the store's small writes, if that is worth knowing.
  std::string file_system_note{};

  Latency latency{};
  Stalls stalls{};
  /// Only Db::stats_with_trees fills it.
  std::vector<TreeSize> trees{};
};

}  // namespace deltaleaf

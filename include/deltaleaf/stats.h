#pragma once

#include <cstdint>
#include <string>

#include "deltaleaf/compression.h"

namespace deltaleaf {

/// Counters run from when the store was opened. Sizes are in bytes.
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
    /// No longer live, and kept for open snapshots.
    std::uint64_t held_by_snapshots = 0;
    /// No longer live, and free after the next checkpoint.
    std::uint64_t held_by_checkpoint = 0;
    std::uint64_t wal = 0;
    std::uint64_t reserve = 0;
    std::uint64_t free = 0;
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
};

}  // namespace deltaleaf

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "deltaleaf/boxed.h"
#include "deltaleaf/compression.h"
#include "deltaleaf/event.h"
#include "deltaleaf/expiry.h"
#include "deltaleaf/merge_operator.h"
#include "deltaleaf/runtime.h"

namespace deltaleaf {

/// The default of Options::max_key_size, and the most that it may be.
inline constexpr std::size_t kMaxKeySize = 1024;
inline constexpr std::size_t kMaxLongKeySize = std::size_t{64} << 10;
inline constexpr std::size_t kMaxValueSize = std::size_t{1} << 30;
inline constexpr std::size_t kMaxTreeNameSize = 511;
/// The most log blocks that every budget allows. More need a budget of 1 MiB.
inline constexpr unsigned kMaxLogBlocks = 8;
inline constexpr unsigned kMaxLongLogBlocks = 32;
inline constexpr std::size_t kMinMemoryBudget = std::size_t{512} << 10;

/// Whether pending deltas may stop in a log of their twig, the inner node above their leaves.
enum class TwigLogs : std::uint8_t {
  /// Where that saves wear: in a store far larger than its budget, for keys that are not hot.
  automatic,
  always,
  never,
};

/// What holds for one tree while the store is open. Only the operator's name is stored.
struct TreeOptions {
  MergeOperator merge_operator{};
  /// The time to live of records that are written without one. With 0 they stay.
  std::chrono::milliseconds ttl{0};
};

struct Options {
  /// Covers pending deltas, cached nodes, the free map and I/O buffers together. Work in hand can
  /// pass it for a moment: by a few hundred KiB, or in recovery by the largest commit. Each open
  /// snapshot, cursor or transaction takes up to 1 KiB besides, plus its record or read set.
  std::size_t memory_budget = std::size_t{64} << 20;

  /// 4, 8, 16 or 32 KiB. Fixed when the store is created, and ignored afterwards.
  std::size_t page_size = 32768;
  /// Log blocks for each leaf, up to kMaxLongLogBlocks. More of them wear the flash less, and take
  /// more space. From 8 on, a log also gets the blocks that its page leaves unused. With 0, every
  /// flush writes whole pages. Fixed when the store is created, and ignored afterwards.
  unsigned log_blocks = 8;
  /// Off, a write reads its leaf and holds it in memory until it is written out, as in a classic
  /// B+tree. It exists to show what the buffer earns.
  bool delta_buffer = true;

  /// Off, WriteOptions::sync is ignored, and a crash returns the store to its last checkpoint.
  bool wal = true;
  /// The most device space that the WAL takes, unless one commit is larger. With 0 it follows the
  /// traffic, from 32 MiB up to eight budgets. With compression it starts at 4 MiB.
  std::uint64_t wal_size = 0;
  /// A commit with `sync = false` is durable within this time.
  std::chrono::milliseconds sync_interval{1000};
  /// Space set aside so that removes work on a full device. With 0 it follows the data and the WAL,
  /// from 1 MiB up to the budget.
  std::uint64_t reserve_size = 0;

  bool read_only = false;
  bool create_if_missing = true;
  /// Lets a new store replace someone else's data on a block device or a Device. A store that is
  /// already there is opened, not erased, and a regular file is never overwritten.
  bool erase_device = false;
  /// Both fall back by themselves where they are refused; Stats::io_path tells.
  bool direct_io = true;
  bool io_uring = true;

  /// Threads that write deltas to their leaves; small budgets use fewer. Unless it is 0, the store
  /// also has one for checkpoints, one for the WAL, and up to five for long scans. They start as
  /// they are needed. With 0 callers do all the work, one thread's I/O repeats exactly, and
  /// `sync_interval` is not kept.
  unsigned flush_threads = 3;

  /// The permissions of a new store's file, less the umask. A copy gets those of its source.
  std::uint32_t file_mode = 0644;
  /// Opening a store of an older format for writing upgrades it, and older releases then refuse it.
  /// Off, such an open fails and changes nothing.
  bool upgrade_format = true;
  /// In a file, which cannot trim a few blocks, old data is overwritten with zeros. That frees its
  /// flash on a compressing drive, and only wears any other, so a store with compression never
  /// does.
  bool zero_freed_blocks = true;
  /// It may differ from one open to the next. Without log blocks or the delta buffer it is `never`.
  TwigLogs twig_logs = TwigLogs::automatic;

  /// Up to kMaxLongKeySize. Above the default, keys of more than 256 B are stored in pieces, and a
  /// merge operator gets only their first 256 B. Fixed when the store is created, and ignored
  /// afterwards.
  std::size_t max_key_size = kMaxKeySize;

  /// The default tree's TreeOptions.
  Boxed<MergeOperator> merge_operator{};
  std::chrono::milliseconds ttl{0};
  /// Those of named trees, whether they exist or are created later.
  Boxed<std::map<std::string, TreeOptions, std::less<>>> trees{};
  /// The time that records expire by. Without one it is the system's.
  Boxed<Clock> clock{};

  /// Pick zstd unless the drive compresses. The codec's working memory lies outside the budget: a
  /// few hundred KiB for each core, shared by all stores. Fixed when the store is created, and
  /// ignored afterwards; Db::backup_as converts a store.
  Compression compression = Compression::none;

  /// With one, `memory_budget` and `flush_threads` are ignored.
  Boxed<Runtime> runtime{};
  /// A commit with `sync = false` is handed to the operating system before it returns, so only a
  /// crash of the machine can lose it. It costs a system call, and needs the WAL. Such commits
  /// survive exit() either way.
  bool survive_process_death = false;
  Boxed<EventHandler> on_event{};
};

struct WriteOptions {
  /// Off, the commit keeps its place in the order, and is durable within Options::sync_interval
  /// or at Db::sync().
  bool sync = true;
  /// As in Expiry, from the call on. They hold for a put, for a record that a merge creates, and
  /// for those of a batch or transaction that have no Expiry of their own.
  std::chrono::milliseconds ttl{0};
  std::optional<TimePoint> expires_at{};
};

/// Called now and then, on the caller's thread, during long work. `total` is an estimate.
/// It may read the store and its stats, but must not write to it or close it.
using Progress = std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)>;

}  // namespace deltaleaf

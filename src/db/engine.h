#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "cache/budget_split.h"
#include "db/checkpointer.h"
#include "db/committer.h"
#include "db/flush_scheduler.h"
#include "db/full_device.h"
#include "db/memory_limits.h"
#include "db/timeline.h"
#include "db/upkeep.h"
#include "store/reserve.h"
#include "tree/reader.h"
#include "wal/wal.h"

namespace deltaleaf::internal {

/// What exists before the superblock has been read.
struct Foundation {
  Foundation(std::shared_ptr<Device> device, std::size_t budget)
      : pool(budget), disk(std::move(device)) {}

  Pool pool;
  Disk disk;
};

/// The parts of an open store, each after those that it uses. The Db shares it with its cursors and
/// snapshots, so they stay safe to call once it has closed.
class Engine {
 public:
  /// `last` is the newest commit in the tree or the WAL.
  Engine(std::unique_ptr<Foundation> base, const Options& chosen, const Superblock& superblock,
         Sequence last, bool with_reserve);

  /// Every call that may write, or use the device for more than a read of the tree, runs under one
  /// of these, taken before it checks that the store is open. Closing waits for them.
  [[nodiscard]] Epochs::Guard enter() { return calls_.enter(); }
  Status check_open() const {
    if (closing_.load() || reader.in_forked_child()) [[unlikely]] {
      return reader.why_closed();
    }
    return {};
  }
  Status check_writable() const {
    DELTALEAF_TRY(check_open());
    if (options.read_only) [[unlikely]] {
      return Error(ErrorCode::read_only, "the store was opened read-only");
    }
    return disk.check_writable();
  }

  Status close();
  Stats stats();

 private:
  const std::unique_ptr<Foundation> base_;

 public:
  const Options options;
  const Geometry geometry;
  /// A backup's copy gets its reserve when it is first written to.
  const bool keeps_reserve;
  Pool& pool;
  Disk& disk;
  Space space;
  Reserve reserve;
  FullDevice full;
  Wal wal;
  Reclaimer reclaimer;
  NodeCache cache;
  BudgetSplit split;
  LiveTree tree;
  Reader reader;
  Timeline timeline;
  MemoryLimits limits;
  FlushScheduler scheduler;
  Committer committer;
  Checkpointer checkpointer;
  std::atomic<std::uint64_t> write_stalls{0};
  /// The last tree that a bulk load made. The load may be undone, but its caller keeps the id.
  Published<std::uint32_t> last_loaded_tree;

 private:
  Status write_last_checkpoint();
  Stats read_stats();

  Epochs calls_;
  std::atomic<bool> closing_{false};
  std::mutex close_mutex_;
  // Keeps stats() off the device while it is let go.
  std::mutex stats_mutex_;
  std::optional<Stats> final_stats_;

 public:
  Upkeep upkeep;
};

}  // namespace deltaleaf::internal

#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "ops/batch.h"
#include "ops/bulk_load.h"
#include "ops/recovery.h"
#include "runtime/workers.h"

namespace deltaleaf::internal {

/// What exists before the superblock has been read.
struct Foundation {
  Foundation(std::shared_ptr<Device> device, const Options& options)
      : state(options.read_only),
        pool(options.memory_budget),
        disk(std::move(device), state, options.zero_freed_blocks) {}

  StoreState state;
  Pool pool;
  Disk disk;
};

/// Owns the parts of an open store, and builds each from those before it. No part knows of it.
/// The Db shares it with its cursors and snapshots, so they stay safe to call once it has closed.
class Engine {
 public:
  /// `last` is the newest commit in the tree or the WAL.
  Engine(std::shared_ptr<Foundation> base, const Options& options, const Superblock& superblock,
         Sequence last);

  /// Refills the segments from the WAL that `superblock` names.
  Status recover(const Superblock& superblock, const WalSurvey& survey, ToleratedDamage tolerated);
  Status start_workers();
  /// Lets go of the device and the budget, even if the last checkpoint fails.
  Status close() noexcept;
  Stats stats();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Storage& storage() const { return storage_; }
  [[nodiscard]] StoreState& state() const { return storage_.state; }
  Timeline& timeline() { return timeline_; }
  Reader& reader() { return reader_; }
  Pacer& pacer() { return pacer_; }
  Writer& writer() { return writer_; }
  TreeSettings& settings() { return settings_; }
  BatchCommit batch_commit() { return {parts_, pacer_, writer_, reader_}; }
  [[nodiscard]] const MaintenanceParts& maintenance() const { return parts_; }

  /// Where it lies, if it was opened by a path.
  std::filesystem::path path;

 private:
  Status write_last_checkpoint();
  void free_memory();
  Stats read_stats();

  const std::shared_ptr<Foundation> base_;
  const Options options_;
  const std::uint32_t format_version_at_open_;
  // These two only name the parts, and so can come first.
  const Storage storage_;
  const MaintenanceParts parts_;

  Reclaimer reclaimer_;
  NodeCache cache_;
  BudgetSplit split_;
  Space space_;
  Reserve reserve_;
  FullDevice full_;
  Wal wal_;
  Timeline timeline_;
  LiveTree tree_;
  History history_;
  ReadPath reads_;
  Reader reader_;
  TwigLogPolicy twig_logs_;
  MemoryLimits limits_;
  FlushScheduler scheduler_;
  Committer committer_;
  CheckpointPolicy policy_;
  Checkpointer checkpointer_;
  Pacer pacer_;
  CommitDriver driver_;
  TreeSettings settings_;
  Writer writer_;

  Mutex<Rank::close> close_mutex_;
  // Keeps stats() off the parts while they are let go, and guards the last stats.
  Mutex<Rank::stats> stats_mutex_;
  std::optional<Stats> final_stats_;
  Workers workers_;
};

Result<std::unique_ptr<BulkLoad>> begin_bulk_load(const std::shared_ptr<Engine>& engine);

}  // namespace deltaleaf::internal

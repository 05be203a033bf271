#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "ops/batch.h"
#include "ops/bulk_load.h"
#include "ops/recovery.h"
#include "runtime/commons.h"
#include "runtime/workers.h"
#include "space/reader_lease.h"

namespace deltaleaf::internal {

/// What exists before the superblock has been read.
struct Foundation {
  Foundation(std::shared_ptr<Commons> shared, std::shared_ptr<Device> device,
             const Options& options)
      : commons(std::move(shared)),
        state(options.read_only, *options.on_event),
        pool(*commons->arena, commons->is_shared()),
        disk(std::move(device), state, options.zero_freed_blocks) {
    pool.plan().buffers_deltas = options.delta_buffer;
    if (commons->is_shared()) {
      pool.plan().share = pool.capacity() / (commons->sharing->members() + 1);
    }
  }

  const std::shared_ptr<Commons> commons;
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
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { stop_workers(); }

  /// Refills the segments from the WAL that `superblock` names.
  Status recover(const Superblock& superblock, const WalSurvey& survey, ToleratedDamage tolerated);
  /// For a read-only store: adds the commits that have come since.
  Status replay_more(const Superblock& superblock, const WalSurvey& survey);
  Status start_workers();
  Status take_checkpoint();
  /// Makes every commit so far durable.
  Status sync();
  /// Has every later commit outlive the process, as far as there is a WAL for that.
  void prepare_for_exit() { driver_.hand_over_every_commit(); }
  /// Lets go of the device and the budget, even if the last checkpoint fails. Unless it is the
  /// last of a store's engines, the threads and the cache stay.
  Status close(bool is_last = true) noexcept;
  Stats stats();
  /// What a call returns passes through here, so that the handler hears of damage, and a reader
  /// that a writer has overtaken is told to refresh.
  template <class Outcome>
  Outcome review(Outcome outcome) {
    if (!outcome) [[unlikely]] {
      return review_failure(failure_of(outcome));
    }
    return outcome;
  }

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
  /// For a reader. Without a lease, it may know of no reason why writers should stay away.
  std::unique_ptr<ReaderLease> lease;
  bool may_be_overtaken = false;

 private:
  [[nodiscard]] Sharing* sharing() const;
  [[nodiscard]] bool has_threads() const;
  [[nodiscard]] std::size_t flusher_count() const;
  [[nodiscard]] bool has_workers() const { return !options_.read_only && has_threads(); }
  void stop_workers();
  Status review_failure(Status failure);
  Status write_last_checkpoint();
  void free_memory(bool is_last);
  [[nodiscard]] Stats::Memory read_memory() const;
  Stats read_stats();

  const std::shared_ptr<Foundation> base_;
  const Options options_;
  const std::uint32_t format_version_at_open_;
  const std::uint64_t generation_at_open_;
  // These two only name the parts, and so can come first.
  const Storage storage_;
  const MaintenanceParts parts_;

  Reclaimer reclaimer_;
  NodeCache cache_;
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
  std::unique_ptr<Stats> final_stats_;
  bool is_closed_ = false;
  Workers workers_;
};

Result<std::unique_ptr<BulkLoad>> begin_bulk_load(const std::shared_ptr<Engine>& engine);

}  // namespace deltaleaf::internal

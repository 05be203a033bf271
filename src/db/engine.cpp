#include "db/engine.h"

namespace deltaleaf::internal {

Engine::Engine(std::unique_ptr<Foundation> base, const Options& chosen,
               const Superblock& superblock, Sequence last, bool with_reserve)
    : base_(std::move(base)),
      options(chosen),
      geometry(superblock.geometry),
      keeps_reserve(with_reserve),
      pool(base_->pool),
      disk(base_->disk),
      space(disk, pool, superblock),
      reserve(disk, space, pool, superblock.reserve, !superblock.wal.runs.empty()),
      full(reserve),
      wal(disk, pool, superblock.store_id, superblock.wal, last),
      cache(pool, reclaimer),
      split(pool.capacity()),
      tree({geometry, pool, disk, space, reclaimer, cache}),
      reader(tree, options.flush_threads != 0),
      timeline(superblock.complete),
      limits(tree, split, options.flush_threads == 0 ? 0 : flusher_count(options)),
      scheduler(tree, timeline, limits, flusher_count(options)),
      committer(*this),
      checkpointer(*this, superblock),
      upkeep(*this) {
  reader.on_misses([this] { upkeep.rebalance(); });
}

Status Engine::close() {
  if (reader.in_forked_child()) return {};
  const std::lock_guard lock(close_mutex_);
  if (closing_.exchange(true)) return {};
  committer.wake_waiters();
  calls_.wait_for_all();
  reader.close();
  // Failing that, the WAL should at least hold every commit.
  Status status = options.read_only ? Status{} : committer.make_durable(timeline.last());
  if (status && !options.read_only) status = write_last_checkpoint();
  upkeep.stop();
  const std::lock_guard stats_lock(stats_mutex_);
  final_stats_ = read_stats();
  disk.close();
  return status;
}

Status Engine::write_last_checkpoint() {
  const Checkpointer::Turn turn = checkpointer.take_turn();
  // An open bulk load is undone by leaving the checkpoint that it began with.
  if (timeline.frozen()) return disk.check_writable();
  DELTALEAF_TRY(checkpointer.checkpoint(turn, Checkpointer::Depth::final));
  return space.truncate(checkpointer.superblock(turn).device_blocks);
}

Stats Engine::stats() {
  if (reader.in_forked_child()) return {};
  const std::lock_guard lock(stats_mutex_);
  return final_stats_ ? *final_stats_ : read_stats();
}

Stats Engine::read_stats() {
  Stats stats;
  stats.format_version = kFormatVersion;
  stats.page_size = geometry.page_size;
  stats.log_blocks = geometry.log_blocks;
  stats.read_only = options.read_only || disk.halted();
  stats.out_of_space = full.is_full();
  stats.commits = committer.commits();
  stats.user_bytes = committer.user_bytes();
  disk.report(stats);
  stats.log_appends = scheduler.counters().log_appends;
  stats.rebases = scheduler.counters().rebases;
  stats.checkpoints = checkpointer.checkpoints();
  stats.cuts = checkpointer.cuts();
  stats.write_stalls = write_stalls;
  stats.cache_hits = reader.hits();
  stats.cache_misses = reader.misses();
  stats.open_snapshots = timeline.open_snapshots();
  {
    const std::lock_guard latch(tree.latch());
    const TreeRoot root = tree.stored_root();
    stats.leaves = root.leaves;
    stats.page_bytes = root.page_bytes;
    stats.memory.deltas = tree.queue().bytes() - tree.queue().held_bytes();
  }
  stats.memory.budget = pool.capacity();
  stats.memory.cache = cache.bytes();
  stats.memory.used = pool.used();
  stats.memory.peak = pool.peak();
  space.report(stats.space);
  stats.space.wal = wal.blocks_held() * kBlockSize;
  stats.space.reserve = reserve.run().blocks * kBlockSize;
  return stats;
}

}  // namespace deltaleaf::internal

#include "ops/overhaul.h"

#include "base/errors.h"
#include "tree/live/node_writer.h"
#include "tree/node/census.h"

namespace deltaleaf::internal {

Result<CheckpointLock> lock_between_overhauls(const MaintenanceParts& parts) {
  const StoreState& state = parts.tree.storage().state;
  while (true) {
    DELTALEAF_TRY(state.check_writable());
    CheckpointLock lock = parts.checkpointer.lock_after_others();
    if (!parts.committer.exclusion().is_held()) return lock;
    lock.unlock();
    DELTALEAF_TRY(parts.committer.exclusion().wait());
  }
}

Result<std::unique_ptr<Overhaul>> Overhaul::begin(const MaintenanceParts& parts,
                                                  std::optional<CheckpointDepth> depth) {
  const Storage& storage = parts.tree.storage();
  const CheckpointLock lock = parts.checkpointer.lock();
  // What an overhaul that closing cut short has changed must never be shown.
  DELTALEAF_TRY(storage.state.check_writable());
  DELTALEAF_TRY(parts.committer.make_durable(parts.timeline.last()));
  parts.timeline.publish(parts.timeline.last());
  DELTALEAF_TRY(storage.space.load());
  if (depth) {
    DELTALEAF_TRY(parts.checkpointer.checkpoint(lock, *depth));
  } else if (storage.state.is_full()) {
    // It may free some room, and the overhaul may succeed without.
    static_cast<void>(parts.checkpointer.checkpoint(lock, CheckpointDepth::light));
  } else if (parts.wal.room() == 0 && parts.wal.blocks_held() != 0) {
    // Its commit logs a group, and would otherwise add a run of one block to the WAL each time.
    DELTALEAF_TRY(parts.checkpointer.checkpoint(lock, CheckpointDepth::light));
  }

  const FlushScheduler::Pause pause(parts.scheduler);
  DELTALEAF_TRY(parts.full.attempt([&] { return Status(write_inner_nodes(parts.tree).status()); }));
  std::unique_ptr<Overhaul> overhaul(new Overhaul(parts));
  overhaul->flushes_deltas_ = depth.has_value();
  overhaul->blocks_before_ = std::make_unique<Space::Pin>(storage.space, false);
  overhaul->bytes_before_ = storage.space.tree_blocks() * kBlockSize;
  overhaul->history_before_ = parts.history.kept();
  overhaul->saved_ = parts.tree.save();
  parts.checkpointer.begin_overhaul(lock);
  // Garbage cannot be freed before it ends, so the headroom is no measure of what it needs.
  storage.space.set_headroom(0);
  storage.state.set_overhaul(true);
  // So that even an overhaul without commits is a later moment than the one before.
  parts.committer.skip_sequence();
  return overhaul;
}

Overhaul::~Overhaul() {
  if (!saved_) return;
  const Epochs::Guard call = storage_.state.enter();
  // A store that closes stays at its last checkpoint, with the WAL, which undoes it too.
  if (storage_.state.is_closing()) {
    parts_.tree.forget(*saved_);
    parts_.checkpointer.abandon_overhaul(std::move(before_), std::move(blocks_before_));
    return;
  }
  static_cast<void>(catch_bad_alloc([&] {
    storage_.state.irreversibly([&] { undo(); });
    return Status{};
  }));
}

Status Overhaul::rewrite(Fences range, const Rewrite& rewrite, const Progress& progress) {
  const std::uint64_t total = bytes_before_;
  std::string key(range.lower);
  do {
    DELTALEAF_TRY(storage_.state.check_writable());
    Result<std::string> next = rewrite_segment(key, rewrite);
    DELTALEAF_TRY(next);
    key = std::move(*next);
    if (progress) progress(std::min(total, storage_.space.garbage_blocks() * kBlockSize), total);
  } while (!key.empty() && range.below_upper(key));
  return {};
}

// Returns where the next segment starts.
Result<std::string> Overhaul::rewrite_segment(std::string_view key, const Rewrite& rewrite) {
  const CheckpointLock lock = parts_.checkpointer.lock();
  if (parts_.checkpointer.policy().overdue(parts_.checkpointer.gauges())) {
    DELTALEAF_TRY(parts_.checkpointer.checkpoint(lock, CheckpointDepth::light));
  }
  const FlushScheduler::Pause pause(parts_.scheduler);
  if (rewrite.erase && storage_.state.is_full()) {
    // The deltas of its other leaves can stay pending. If the twig is damaged, the flush tells.
    static_cast<void>(pause.narrow(key, *rewrite.erase));
  }
  Result<FlushScheduler::Pause::Rewritten> done = pause.rewrite(key, rewrite);
  DELTALEAF_TRY(done);
  lost_track_of_blocks_ |= done->lost_track_of_blocks;
  return std::move(done->upper);
}

Result<TreeRoot> Overhaul::write_nodes() {
  const CheckpointLock lock = parts_.checkpointer.lock();
  const FlushScheduler::Pause pause(parts_.scheduler);
  return write_inner_nodes(parts_.tree);
}

// Whatever the tree no longer refers to is what the damaged nodes owned.
Status Overhaul::recount_blocks() {
  const FlushScheduler::Pause pause(parts_.scheduler);
  const Result<TreeRoot> root = write_inner_nodes(parts_.tree);
  DELTALEAF_TRY(root);
  const Result<Census> census = take_census(storage_, *root);
  // Other damage stands in the way. Mending that, or shrinking the store, will count again.
  if (!census)
    return storage_.disk.is_local_damage(census.status(), storage_.pool) ? Status{}
                                                                         : census.status();
  DELTALEAF_TRY(storage_.space.release_all_but(census->blocks));
  const std::lock_guard latch(parts_.tree.latch());
  parts_.tree.count_leaves(static_cast<std::int64_t>(census->leaves - root->leaves),
                           static_cast<std::int64_t>(census->page_bytes - root->page_bytes));
  return {};
}

Status Overhaul::commit() {
  DELTALEAF_TRY(storage_.state.check_writable());
  const CheckpointLock lock = parts_.checkpointer.lock();
  DELTALEAF_TRY(parts_.full.attempt([&] {
    if (flushes_deltas_) {
      DELTALEAF_TRY(parts_.scheduler.drain(parts_.timeline.last()));
    }
    return lost_track_of_blocks_ ? recount_blocks() : Status{};
  }));
  // The load's own deltas are in no WAL, so those that met damage cannot be kept.
  if (const std::lock_guard latch(parts_.tree.latch()); flushes_deltas_ && has_unlogged_deltas()) {
    return Error(ErrorCode::corruption, "the load has keys in a range that is damaged; run verify");
  }
  Status committed = parts_.checkpointer.commit_overhaul(lock);
  if (committed) {
    parts_.tree.forget(*saved_);
    end();
  } else if (storage_.state.is_halted()) {
    return Error(ErrorCode::io, "the change is in doubt, and may be there after reopening: " +
                                    committed.error().message());
  }
  return committed;
}

bool Overhaul::has_unlogged_deltas() const {
  bool found = false;
  parts_.tree.queue().for_each([&](const Segment& segment) { found = found || !segment.saved; });
  return found;
}

void Overhaul::undo() {
  LiveTree& tree = parts_.tree;
  Space& space = storage_.space;
  const CheckpointLock lock = parts_.checkpointer.lock();
  const FlushScheduler::Pause pause(parts_.scheduler);
  blocks_before_->restore();
  {
    const std::lock_guard latch(tree.latch());
    tree.for_each_pending_large_value([&](const LargeValueRef& value) {
      const Run run = value.run();
      space.release({&run, 1}, Sequence::newest);
    });
  }
  tree.restore(std::move(*saved_));
  parts_.history.forget_after(history_before_);
  {
    const std::lock_guard latch(tree.latch());
    tree.for_each_pending_large_value(
        [&](const LargeValueRef& value) { space.claim(value.run()); });
  }
  end();
}

void Overhaul::end() {
  saved_.reset();
  Timeline& timeline = parts_.timeline;
  timeline.publish(timeline.last());
  storage_.state.set_overhaul(false);
  // The snapshots that were taken meanwhile need what was kept for `before_`. That is in the table
  // of passed ones already, if anything was, so adding them takes no memory.
  if (timeline.passed_within({before().sequence, before().sequence}))
    timeline.pass_snapshots(before().sequence + 1);
  parts_.committer.forget_trees();
  parts_.committer.forget_recent_writes();
  blocks_before_.reset();
  storage_.reclaimer.collect();
}

}  // namespace deltaleaf::internal

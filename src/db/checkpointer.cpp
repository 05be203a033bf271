#include "db/checkpointer.h"

#include <chrono>
#include <thread>

#include "base/errors.h"
#include "db/engine.h"
#include "store/superblocks.h"

namespace deltaleaf::internal {
namespace {

struct ReleaseHold {
  void operator()(Timeline* timeline) const { timeline->release_hold(); }
};
using HoldGuard = std::unique_ptr<Timeline, ReleaseHold>;

}  // namespace

Checkpointer::Turn Checkpointer::take_turn() {
  ++waiting_;
  Turn turn(mutex_);
  --waiting_;
  return turn;
}

Checkpointer::Turn Checkpointer::take_turn_after_others() {
  constexpr unsigned kPatience = 100;
  for (unsigned i = 0; i < kPatience && waiting_ != 0; ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return take_turn();
}

Status Checkpointer::checkpoint(const Turn& turn, Depth depth) {
  DELTALEAF_TRY(engine_.disk.check_writable());
  if (engine_.timeline.frozen()) return recycle();
  if (depth != Depth::light && unchanged(depth)) return {};
  bool relieved = false;
  return engine_.full.attempt([&] {
    if (engine_.full.is_full() && depth != Depth::light && !std::exchange(relieved, true)) {
      DELTALEAF_TRY(relieve(turn));
    }
    return run(depth);
  });
}

// Each round does more to find the room: with the reserve released, and then with the WAL emptied.
Status Checkpointer::meet_wal_demand(const Turn& turn) {
  for (const Depth depth : {Depth::light, Depth::light, Depth::full}) {
    mark_changed(turn);
    DELTALEAF_TRY(checkpoint(turn, depth));
    if (engine_.wal.demand() == 0) return {};
    if (failed_with(wal_shortage_, ErrorCode::no_space)) engine_.full.note();
  }
  // Without a shortage, other commits took the room, and this one may try again.
  return wal_shortage_;
}

bool Checkpointer::unchanged(Depth depth) const {
  return !changed_ && last_succeeded_ && engine_.timeline.last() == superblock_.complete &&
         engine_.space.garbage_blocks() == 0 &&
         (depth != Depth::final || superblock_.wal.runs.empty());
}

Status Checkpointer::run(Depth depth) {
  DELTALEAF_TRY(engine_.space.load());
  const HoldGuard hold(&engine_.timeline);
  DELTALEAF_TRY(flush_for(depth));
  return write(depth);
}

Status Checkpointer::flush_for(Depth depth) {
  Timeline& timeline = engine_.timeline;
  if (depth == Depth::final) {
    DELTALEAF_TRY(engine_.committer.make_durable(timeline.last()));
  }
  if (depth != Depth::light || !engine_.options.wal) {
    const std::uint64_t large_blocks = large_blocks_;
    // Without a WAL to fill in the rest, the tree must hold one moment exactly.
    const bool exact = !engine_.options.wal;
    DELTALEAF_TRY(flush_through(exact ? timeline.hold_at_visible() : timeline.visible(), exact));
    large_blocks_ -= large_blocks;
    return {};
  }
  const Sequence overdue =
      std::min(engine_.wal.overdue(wal_sizing().live_limit()), timeline.last());
  // On a full device the WAL passes its cap instead, as a flush of puts would eat the reserve.
  if (overdue == Sequence::none || engine_.full.is_full()) return {};
  DELTALEAF_TRY(engine_.committer.make_durable(overdue));
  return flush_through(overdue, false);
}

// Each snapshot on the way gets its cut.
Status Checkpointer::flush_through(Sequence through, bool hold) {
  Timeline& timeline = engine_.timeline;
  for (Sequence at = timeline.hold_at_oldest(hold ? through : Sequence::newest); at < through;
       at = timeline.hold_at_oldest(hold ? through : Sequence::newest)) {
    DELTALEAF_TRY(cut(at));
  }
  if (!hold) timeline.release_hold();
  return engine_.scheduler.drain(through);
}

Status Checkpointer::cut_oldest(const Turn&) {
  Timeline& timeline = engine_.timeline;
  if (!timeline.horizon().held_by_snapshot) return {};
  DELTALEAF_TRY(engine_.space.load());
  const HoldGuard hold(&timeline);
  const Sequence at = timeline.hold_at_oldest(Sequence::newest);
  if (!timeline.has_snapshot_through(at)) return {};
  return engine_.full.attempt([&] { return cut(at); });
}

// The horizon is held at `at`, so once all up to it is flushed, the tree is that moment.
Status Checkpointer::cut(Sequence at) {
  DELTALEAF_TRY(engine_.scheduler.drain(at));
  if (!engine_.timeline.has_snapshot_through(at)) return {};
  const FlushScheduler::Pause pause(engine_.scheduler);
  const Result<TreeRoot> root = engine_.tree.write_out();
  DELTALEAF_TRY(root);
  engine_.timeline.pin(
      std::make_shared<const PinnedRoot>(PinnedRoot{*root, at, engine_.space.pin_tree()}));
  cuts_ += 1;
  return {};
}

Status Checkpointer::write(Depth depth) {
  last_succeeded_ = false;
  Superblock next = superblock_;
  std::optional<Space::Capture> capture;
  {
    const FlushScheduler::Pause pause(engine_.scheduler);
    const Result<TreeRoot> root = engine_.tree.write_out();
    DELTALEAF_TRY(root);
    next.root = *root;
    capture = engine_.space.capture();
    const std::lock_guard latch(engine_.tree.latch());
    next.complete = std::min(engine_.tree.queue().oldest_sequence() - 1, engine_.timeline.last());
    next.newest = std::max({next.newest, next.complete, engine_.tree.newest_flushed()});
    engine_.timeline.release_hold();
  }
  node_bytes_at_last_ = engine_.tree.node_bytes();
  user_bytes_at_last_ = engine_.committer.user_bytes();
  changes_at_last_ = engine_.committer.changes();
  next.tree_blocks = capture->tree.count();
  const Result<BlobRef> map = engine_.space.write_map(*capture);
  DELTALEAF_TRY(map);
  next.free_map = *map;
  capture.reset();

  DELTALEAF_TRY(engine_.wal.sync_through(next.newest));  // I3
  const auto [layout, head] = engine_.wal.layout_after(next.complete);
  WalSizing sizing = wal_sizing();
  if (depth == Depth::final || !engine_.options.wal) sizing = {.cap = sizing.cap, .retire = true};
  wal_blocks_at_last_ = engine_.wal.blocks_written();
  const WalPlan plan = plan_wal(layout, head, sizing, engine_.space);
  next.wal = plan.layout;
  wal_shortage_ = plan.shortage;
  Status finished = finish(std::move(next), plan);
  if (!finished) engine_.space.discard(plan.added);
  return finished;
}

Status Checkpointer::finish(Superblock next, const WalPlan& plan) {
  if (!engine_.full.is_full() && engine_.keeps_reserve) {
    const Status kept = engine_.reserve.keep(reserve_bytes());
    if (!kept && kept.error().code() != ErrorCode::no_space) return kept;
    if (!kept) engine_.full.note();
  }
  // Read after every allocation, so that nothing else in this superblock can lie in it.
  next.reserve = engine_.reserve.run();

  const Bitmap garbage = engine_.space.unpinned_garbage();
  Bitmap going = garbage;
  for (const Run& run : plan.dropped) going.add(run);
  next.device_blocks = std::max(engine_.space.end_without(going), number(next.reserve.end()));
  ++next.generation;
  const Status written =
      engine_.full.attempt([&] { return write_superblock(engine_.disk, engine_.pool, next); });
  if (!written) {
    // Either superblock may be the one in force now, and they disagree on what may be written.
    engine_.disk.halt(with_context(written.error(), "a superblock could not be written"));
    return written;
  }

  superblock_ = std::move(next);
  changed_ = false;
  last_succeeded_ = true;
  checkpoints_ += 1;
  engine_.wal.adopt(plan.layout);
  engine_.space.discard(plan.dropped);
  engine_.reclaimer.wait_for_readers();
  engine_.space.free(garbage);
  return {};
}

// The last checkpoint is the frozen root, which is pinned, and the WAL has nothing to replay. So no
// crash can lead back to a block that is garbage now.
Status Checkpointer::recycle() {
  large_blocks_ = 0;
  {
    const FlushScheduler::Pause pause(engine_.scheduler);
    DELTALEAF_TRY(engine_.tree.write_out());
    node_bytes_at_last_ = engine_.tree.node_bytes();
    if (!last_succeeded_) return {};
    engine_.space.forget_releases();
  }
  const Bitmap garbage = engine_.space.unpinned_garbage();
  engine_.reclaimer.wait_for_readers();
  engine_.space.free(garbage);
  return {};
}

Status Checkpointer::commit_frozen(const Turn&) {
  DELTALEAF_TRY(engine_.disk.check_writable());
  return engine_.full.attempt([&] {
    DELTALEAF_TRY(engine_.scheduler.drain(engine_.timeline.last()));
    return write(Depth::full);
  });
}

std::shared_ptr<const PinnedRoot> Checkpointer::pin_checkpoint(const Turn&) {
  return std::make_shared<const PinnedRoot>(
      PinnedRoot{superblock_.root, engine_.timeline.visible(), engine_.space.pin_tree()});
}

Status Checkpointer::relieve(const Turn&) {
  // Without a WAL, only a checkpoint of everything frees anything.
  if (!engine_.options.wal) return {};
  DELTALEAF_TRY(engine_.space.load());
  while (true) {
    const Result<bool> flushed = engine_.scheduler.flush_removes();
    if (flushed && *flushed) continue;
    if (!flushed && flushed.error().code() != ErrorCode::no_space) return flushed.status();
    if (engine_.space.garbage_blocks() != 0) {
      DELTALEAF_TRY(write(Depth::light));
      if (!flushed) continue;
    }
    if (flushed) return {};
    // A flush holds its old extents and its new ones at once, and brings the puts around it along.
    const Result<bool> halved = engine_.scheduler.halve_removes();
    DELTALEAF_TRY(halved);
    if (!*halved) return flushed.status();
  }
}

Status Checkpointer::resume_puts(const Turn& turn) {
  if (!engine_.full.is_full()) return {};
  DELTALEAF_TRY(engine_.disk.check_writable());
  if (engine_.timeline.frozen()) return Error(ErrorCode::no_space, "no room for the bulk load");
  DELTALEAF_TRY(engine_.committer.make_durable(engine_.timeline.last()));
  DELTALEAF_TRY(relieve(turn));
  if (!engine_.options.wal && !unchanged(Depth::full)) {
    DELTALEAF_TRY(run(Depth::full));
  }
  // The reserve comes first, so that pending puts cannot take what removes will need.
  Status status = engine_.keeps_reserve ? engine_.reserve.keep(reserve_bytes()) : Status{};
  if (status) status = run(Depth::full);
  if (!status || (engine_.keeps_reserve && engine_.reserve.run().empty())) {
    engine_.full.note();
    return status ? Error(ErrorCode::no_space, "no room for the reserve") : status;
  }
  engine_.full.clear();
  return {};
}

}  // namespace deltaleaf::internal

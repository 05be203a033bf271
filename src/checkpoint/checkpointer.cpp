#include "checkpoint/checkpointer.h"

#include <array>
#include <chrono>
#include <thread>

#include "base/errors.h"
#include "checkpoint/full_device_flush.h"

namespace deltaleaf::internal {

CheckpointLock Checkpointer::lock() {
  ++waiting_;
  CheckpointLock lock(mutex_);
  --waiting_;
  return lock;
}

CheckpointLock Checkpointer::lock_after_others() {
  constexpr unsigned kPatience = 100;
  for (unsigned i = 0; i < kPatience && waiting_ != 0; ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return lock();
}

std::optional<CheckpointDepth> Checkpointer::due() const {
  StoreGauges store = gauges();
  if (store.in_overhaul && !overhaul_frees_garbage_) store.garbage = 0;
  const std::optional<CheckpointDepth> depth = policy_.due(store);
  return !depth && tail_.has_work() && !store.in_overhaul ? CheckpointDepth::light : depth;
}

Status Checkpointer::checkpoint(const CheckpointLock&, CheckpointDepth depth) {
  DELTALEAF_TRY(state_.check_device_writable());
  return catch_bad_alloc([&] {
    if (state_.in_overhaul()) return writer_.recycle(overhaul_frees_garbage_);
    history_.sweep();
    parts_.tree.storage().space.unpin_readers();
    const bool wal_to_retire =
        depth == CheckpointDepth::final && !writer_.superblock().wal.runs.empty();
    if (depth != CheckpointDepth::light && writer_.is_current() && !wal_to_retire) return Status{};
    if (!state_.is_full()) {
      Status status = run(depth);
      // A full one has to leave the tree as it stored it, for an overhaul to rest on.
      if (status && depth == CheckpointDepth::light) tail_.after_checkpoint();
      if (!failed_with(status, ErrorCode::no_space)) return status;
      parts_.full.note();
    }
    return run_when_full(depth);
  });
}

Status Checkpointer::run_when_full(CheckpointDepth depth) {
  if (!policy_.uses_wal()) return run(depth);
  FullDeviceFlush flush(parts_, policy_, writer_);
  if (depth == CheckpointDepth::light) return flush.checkpoint();
  const std::uint64_t large_values = writer_.large_value_blocks;
  DELTALEAF_TRY(flush.run());
  writer_.large_value_blocks -= large_values;
  return depth == CheckpointDepth::final ? writer_.write(true) : Status{};
}

Status Checkpointer::run(CheckpointDepth depth) {
  Timeline& timeline = parts_.timeline;
  if (depth == CheckpointDepth::final) {
    DELTALEAF_TRY(parts_.committer.make_durable(timeline.last()));
  }
  // Without a WAL to fill in the rest, the tree must hold one moment exactly.
  std::optional<Timeline::Hold> hold;
  if (!policy_.uses_wal()) hold.emplace(timeline);
  if (depth == CheckpointDepth::light && !hold) {
    DELTALEAF_TRY(flush_overdue());
  } else {
    const std::uint64_t large_values = writer_.large_value_blocks;
    DELTALEAF_TRY(flush_through(hold ? hold->sequence() : timeline.visible()));
    writer_.large_value_blocks -= large_values;
  }
  return writer_.write(depth == CheckpointDepth::final, &hold);
}

Status Checkpointer::flush_overdue() {
  const std::uint64_t live_limit = policy_.wal_sizing(gauges()).live_limit();
  const Sequence overdue = std::min(parts_.wal.overdue(live_limit), parts_.timeline.last());
  if (overdue == Sequence::none) return {};
  DELTALEAF_TRY(parts_.committer.make_durable(overdue));
  return flush_through(overdue);
}

Status Checkpointer::flush_through(Sequence through) {
  // A writer may find a damaged leaf sound again between the two steps.
  while (true) {
    DELTALEAF_TRY(parts_.scheduler.drain(through));
    DELTALEAF_TRY(writer_.carry_damaged_deltas(through));
    const std::lock_guard latch(parts_.tree.latch());
    if (parts_.tree.queue().oldest_flushable() > through) return {};
  }
}

bool Checkpointer::clear_some_stale_blocks(Space::Stale which) {
  constexpr std::size_t kPieces = 16;
  const CheckpointLock lock = lock_after_others();
  return state_.check_writable() && !state_.is_closing() && !state_.is_full() &&
         parts_.tree.storage().space.clear_stale_blocks(which, kPieces);
}

void Checkpointer::begin_overhaul(const CheckpointLock&) {
  overhaul_frees_garbage_ = writer_.is_current();
}

Status Checkpointer::commit_overhaul(const CheckpointLock&) {
  writer_.note_bypass();
  return parts_.full.attempt([&] { return catch_bad_alloc([&] { return writer_.write(false); }); });
}

// Each round does more to find the room: with the reserve released, then with the WAL emptied, and
// at last past its cap, since the deltas of a damaged leaf never leave it.
Status Checkpointer::meet_wal_demand(const CheckpointLock& lock) {
  using enum CheckpointDepth;
  constexpr std::array kRounds{light, light, full, light};
  for (const CheckpointDepth& depth : kRounds) {
    writer_.mark_changed();
    writer_.let_wal_pass_cap(&depth == &kRounds.back());
    const Status taken = checkpoint(lock, depth);
    writer_.let_wal_pass_cap(false);
    DELTALEAF_TRY(taken);
    if (parts_.wal.demand() == 0) return {};
    if (failed_with(writer_.wal_shortage(), ErrorCode::no_space)) parts_.full.note();
  }
  // Without a shortage, other commits took the room, and this one may try again.
  return writer_.wal_shortage();
}

Status Checkpointer::store_pending(const CheckpointLock& lock) {
  if (state_.in_overhaul()) return Error(ErrorCode::no_space, "no room for the bulk load");
  return checkpoint(lock, CheckpointDepth::full);
}

Status Checkpointer::resume_puts(const CheckpointLock& lock) {
  if (!state_.is_full()) return {};
  DELTALEAF_TRY(store_pending(lock));
  const Storage& storage = parts_.tree.storage();
  const Status room = catch_bad_alloc([&] {
    const StoreGauges store = gauges();
    const std::uint64_t headroom = policy_.headroom(store, store.pending);
    // A little more than they need, so that the first put does not fill the device again.
    DELTALEAF_TRY(storage.space.secure_headroom(headroom + headroom / 4 +
                                                blocks_for(policy_.reserve_bytes(store))));
    DELTALEAF_TRY(writer_.keep_reserve());
    return storage.space.secure_headroom(headroom);
  });
  if (!room) {
    parts_.full.note();
    return room;
  }
  writer_.mark_changed();
  storage.disk.note_free_flash();
  state_.become_writable();
  return {};
}

}  // namespace deltaleaf::internal

#include "runtime/pacer.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

using namespace std::chrono_literals;

Error device_is_full(const std::string& cause) {
  return {ErrorCode::no_space,
          "the device is full; remove keys or free some space, and try again" + cause};
}

}  // namespace

Status Pacer::hold_back(std::size_t bytes, bool has_puts) {
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round) {
    if (state_.is_full()) {
      DELTALEAF_TRY(admit_when_full(has_puts));
      if (state_.is_full() && !has_puts) return {};
    }
    pressed_.store(false, std::memory_order_relaxed);
    Status room = make_room_in_memory(bytes);
    if (room) room = secure_headroom(has_puts ? bytes : 0);
    if (!room || state_.is_full()) pressed_.store(true, std::memory_order_relaxed);
    if (!state_.is_full()) return room;
    DELTALEAF_TRY(state_.check_writable());
  }
  return has_puts ? Status(device_is_full("")) : Status{};
}

Status Pacer::help_or_wait(FlushScheduler::Shortage shortage, Signal::Ticket ticket) {
  DELTALEAF_TRY(state_.check_writable());
  parts_.scheduler.work().notify();
  // Memory may be held by a commit whose own thread gave up on syncing it.
  DELTALEAF_TRY(parts_.committer.await_synced_commits());
  const Result<bool> worked = flush(shortage);
  if (worked && !*worked) parts_.scheduler.progress().wait(ticket, 1ms);
  return worked.status();
}

Status Pacer::make_room_in_memory(std::size_t bytes) {
  // The WAL holds a copy, and the flush will need memory to sort it.
  const std::size_t needed = bytes > kLargeCommit ? 3 * bytes : 0;
  for (bool stalled = false; !state_.is_full(); stalled = true) {
    const Signal::Ticket ticket = parts_.scheduler.progress().ticket();
    if (checkpointer_.policy().overdue(checkpointer_.gauges())) {
      DELTALEAF_TRY(checkpoint_if_due());
    }
    if (limits_.must_wait(needed)) {
      reads_.history.sweep();
      storage_.reclaimer.collect();
    }
    if (!limits_.must_wait(needed)) break;
    if (!stalled) ++write_stalls_;
    DELTALEAF_TRY(help_or_wait({.incoming = needed}, ticket));
  }
  if (needed == 0) return {};
  storage_.cache.make_room(needed);
  if (storage_.pool.used() + needed > storage_.pool.capacity()) reads_.loader.drop_idle_buffers();
  return {};
}

bool Pacer::headroom_is_off(const StoreGauges& store) const {
  const std::uint64_t wanted = checkpointer_.policy().headroom(store, store.pending);
  const std::uint64_t secured = storage_.space.headroom();
  return !store.in_overhaul && (wanted > std::min(secured, store.free) || 2 * wanted < secured);
}

// Deltas are taken only while the device has room to flush them. So a device that cannot grow fills
// up with leaves, not with a WAL that could never be emptied.
Status Pacer::secure_headroom(std::size_t bytes) {
  Space& space = storage_.space;
  const CheckpointPolicy& policy = checkpointer_.policy();
  for (bool stored_all = false; !state_.is_full() && !state_.in_overhaul();) {
    const Signal::Ticket ticket = parts_.scheduler.progress().ticket();
    const StoreGauges store = checkpointer_.gauges();
    const std::uint64_t wanted = policy.headroom(store, store.pending + bytes);
    if (wanted <= store.free && wanted <= space.headroom() && 2 * wanted >= space.headroom())
      return {};
    Status secured = space.secure_headroom(wanted + wanted / 8);
    if (failed_with(secured, ErrorCode::no_space)) secured = space.secure_headroom(wanted);
    if (!failed_with(secured, ErrorCode::no_space)) return secured;

    const std::uint64_t least = policy.headroom(store, bytes);
    if (4 * store.garbage >= wanted && !stored_all) {
      DELTALEAF_TRY(checkpointer_.checkpoint(checkpointer_.lock(), CheckpointDepth::light));
    } else if (store.pending != 0 && store.free >= least) {
      DELTALEAF_TRY(help_or_wait({.headroom = true}, ticket));
    } else if (!std::exchange(stored_all, true)) {
      ++write_stalls_;
      DELTALEAF_TRY(checkpointer_.checkpoint(checkpointer_.lock(), CheckpointDepth::full));
    } else if (bytes > kLargeCommit && store.free >= policy.headroom(store, kLargeCommit)) {
      return with_context(secured.error(), "the device has no room for this commit");
    } else {
      parts_.full.note();
    }
  }
  return {};
}

Status Pacer::admit_when_full(bool has_puts) {
  constexpr unsigned kEagerAttempts = 8;
  const auto removes_may_gather = [&] {
    const StoreGauges store = checkpointer_.gauges();
    const CheckpointPolicy& policy = checkpointer_.policy();
    std::size_t limit = policy.removes_when_full(store);
    // Puts that could not be stored have used up all the flash but the ballast.
    if (store.flash_ran_out && pending_when_stored_ != 0) {
      limit = std::min<std::size_t>(limit, policy.ballast_bytes(store) / 4);
    }
    // A synced remove takes a whole block of the WAL, which not every drive compresses away.
    return store.pending < pending_when_stored_ + limit &&
           (!store.flash_ran_out || store.wal_written < wal_when_stored_ + blocks_for(limit));
  };
  if (!has_puts && removes_may_gather()) return {};
  const CheckpointLock lock = checkpointer_.lock();
  if (!state_.is_full() || (!has_puts && removes_may_gather())) return {};
  // Each attempt writes, so a program that retries in a loop must not wear the drive out.
  if (has_workers_ && refusals_ >= kEagerAttempts && parts_.timeline.last() == last_when_refused_ &&
      Clock::now() < last_refusal_ + 20ms) {
    return device_is_full("");
  }
  Status status = checkpointer_.store_pending(lock);
  const bool stored = status.ok();
  if (stored) status = checkpointer_.resume_puts(lock);
  // Where the puts that are pending do not fit, some removes may still join them, and free space.
  const bool first_failure = !stored && pending_when_stored_ == 0;
  if (stored || first_failure) {
    pending_when_stored_ = stored ? 0 : parts_.tree.queue().bytes();
    wal_when_stored_ = parts_.wal.blocks_written();
  }
  if (status) refusals_ = 0;
  if (!failed_with(status, ErrorCode::no_space)) return status;
  if (!has_puts && (stored || first_failure)) return {};
  ++refusals_;
  last_refusal_ = Clock::now();
  last_when_refused_ = parts_.timeline.last();
  return device_is_full(" (" + status.error().message() + ")");
}

Status Pacer::make_wal_room() {
  ++write_stalls_;
  const CheckpointLock lock = checkpointer_.lock();
  if (parts_.wal.demand() == 0 || state_.in_overhaul()) return {};
  Status status = checkpointer_.meet_wal_demand(lock);
  if (!status) parts_.wal.withdraw_demand();
  return status;
}

Result<bool> Pacer::flush(FlushScheduler::Shortage shortage) {
  const std::uint64_t releases = parts_.reserve.releases();
  Result<bool> flushed = parts_.scheduler.step(shortage);
  if (failed_with(flushed.status(), ErrorCode::no_space)) {
    // If another thread has noted it meanwhile, room may have been made since.
    if (parts_.reserve.releases() != releases) return false;
    parts_.full.note();
  }
  if (flushed && *flushed) {
    rebalance();
    if (checkpointer_.due()) checkpoint_due_.notify();
  }
  return flushed;
}

Status Pacer::checkpoint_if_due() {
  reads_.history.sweep();
  // On a full device, what is left is spent only at a caller's wish.
  if (state_.is_full() || !checkpointer_.due()) return {};
  const CheckpointLock lock = checkpointer_.lock();
  const std::optional<CheckpointDepth> depth = checkpointer_.due();
  return depth ? checkpointer_.checkpoint(lock, *depth) : Status{};
}

void Pacer::after_commit() noexcept {
  if (!has_workers_) {
    // The commit has succeeded whatever happens here, and a later one will meet the same failure.
    static_cast<void>(catch_bad_alloc([&] {
      while (parts_.scheduler.has_work()) {
        const Result<bool> flushed = flush();
        if (!flushed || !*flushed) break;
      }
      return checkpoint_if_due();
    }));
  }
  const StoreGauges store = checkpointer_.gauges();
  if (limits_.must_wait() || checkpointer_.policy().overdue(store) || headroom_is_off(store)) {
    pressed_.store(true, std::memory_order_relaxed);
  }
  if (!has_workers_) return;
  if (parts_.scheduler.has_work()) parts_.scheduler.work().notify();
  if (parts_.wal.half_full()) wal_filling_.notify();
  if (checkpointer_.policy().due(store)) checkpoint_due_.notify();
}

Status Pacer::catch_up() {
  constexpr unsigned kMostFlushes = 8;
  for (unsigned i = 0; i < kMostFlushes && limits_.wants_flush(); ++i) {
    const Result<bool> flushed = flush();
    if (!flushed || !*flushed) return flushed.status();
  }
  return {};
}

void Pacer::rebalance() {
  split_.observe(
      {parts_.committer.changes(), reads_.hits.total(), reads_.misses(), parts_.tree.page_bytes()},
      storage_.cache.bytes());
  if (2 * split_.cache_allowance() < storage_.pool.plan().cache_share_step)
    reads_.loader.drop_unused_buffers();
  if (has_workers_ && parts_.scheduler.has_work()) parts_.scheduler.work().notify();
}

}  // namespace deltaleaf::internal

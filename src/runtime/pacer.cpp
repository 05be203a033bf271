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
  DELTALEAF_TRY(secure_reserve());
  if (!state_.is_full() && pending_when_stored_ != 0) pending_when_stored_ = 0;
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

// A store that was left while its device was full has none, and flushes would take the room that a
// checkpoint needs. A WAL without room gets a checkpoint first, which sees to it.
Status Pacer::secure_reserve() {
  if (has_seen_to_reserve_ || state_.is_full()) return {};
  const bool checkpoint_follows = checkpointer_.policy().uses_wal() && parts_.wal.room() == 0;
  if (!checkpoint_follows && !parts_.reserve.is_solid()) {
    const Status kept = checkpointer_.writer(checkpointer_.lock()).keep_reserve();
    if (failed_with(kept, ErrorCode::no_space)) {
      parts_.full.note();
    } else {
      DELTALEAF_TRY(kept);
    }
  }
  has_seen_to_reserve_ = true;
  return {};
}

Status Pacer::help_or_wait(FlushScheduler::Shortage shortage, Signal::Ticket ticket) {
  DELTALEAF_TRY(state_.check_writable());
  parts_.scheduler.work().wake();
  // Memory may be held by a commit whose own thread gave up on syncing it.
  DELTALEAF_TRY(parts_.committer.await_synced_commits());
  const Result<bool> worked = flush(shortage);
  if (worked && !*worked) parts_.scheduler.progress().wait(ticket, 1ms);
  return worked.status();
}

Status Pacer::make_room_in_memory(std::size_t bytes) {
  // The WAL holds a copy, and the flush will need memory to sort it.
  const std::size_t needed = bytes > kLargeCommit ? 3 * bytes : 0;
  if (sharing_ != nullptr) DELTALEAF_TRY(pay_for_excess());
  std::optional<Monitor::Stall> stall;
  std::optional<Sharing::Demand> demand;
  while (!state_.is_full()) {
    const Signal::Ticket ticket = parts_.scheduler.progress().ticket();
    if (checkpointer_.policy().overdue(checkpointer_.gauges())) {
      const Monitor::Stall behind(state_.monitor, Monitor::Cause::space);
      DELTALEAF_TRY(checkpoint_if_due());
    }
    if (limits_.must_wait(needed)) {
      reads_.history.sweep();
      storage_.reclaimer.collect();
    }
    if (!limits_.must_wait(needed)) break;
    if (!stall) {
      ++write_stalls_;
      stall.emplace(state_.monitor, Monitor::Cause::memory);
      demand.emplace(sharing_, needed);
    }
    const bool may_be_others = sharing_ != nullptr && !parts_.tree.queue().has_overfull();
    if (may_be_others && sharing_->await_relief(stall->start())) {
      DELTALEAF_TRY(state_.check_writable());
      continue;
    }
    // What others cannot free must not hold this store up.
    if (may_be_others && pending_bytes() < storage_.pool.plan().least_deltas()) break;
    DELTALEAF_TRY(help_or_wait({.incoming = needed, .is_certain = may_be_others}, ticket));
  }
  if (needed == 0) return {};
  storage_.cache.make_room(needed);
  if (storage_.pool.used() + needed > storage_.pool.capacity()) reads_.loader.drop_idle_buffers();
  return {};
}

// One flush for each piece of memory that it takes, so that it shrinks without a long wait.
Status Pacer::pay_for_excess() {
  if (!limits_.is_over_share()) return {};
  ++write_stalls_;
  const Monitor::Stall stall(state_.monitor, Monitor::Cause::memory);
  const Signal::Ticket ticket = parts_.scheduler.progress().ticket();
  while (!state_.is_full() && limits_.is_over_share() &&
         parts_.scheduler.progress().ticket() == ticket) {
    DELTALEAF_TRY(help_or_wait({.is_certain = true}, ticket));
  }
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

    const Monitor::Stall stall(state_.monitor, Monitor::Cause::space);
    const std::uint64_t least = policy.headroom(store, bytes);
    if (4 * store.garbage >= wanted && !stored_all) {
      DELTALEAF_TRY(checkpointer_.checkpoint(checkpointer_.lock(), CheckpointDepth::light));
    } else if (store.pending != 0 && store.free >= least) {
      DELTALEAF_TRY(help_or_wait({.is_certain = true}, ticket));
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
    // A synced remove takes a whole block of the WAL, out of the room that flushes will need. Where
    // the puts do not fit that room anyway, only removes can make more.
    const bool bounds_wal = store.flash_ran_out || pending_when_stored_ == 0;
    return store.pending < pending_when_stored_ + limit &&
           (!bounds_wal || store.wal_written < wal_when_stored_ + blocks_for(limit));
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
  const Monitor::Stall stall(state_.monitor, Monitor::Cause::wal);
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
    if (checkpointer_.due()) upkeep_.wake();
  }
  return flushed;
}

std::size_t Pacer::fullest_segment() const {
  return state_.mode() == StoreState::Mode::writable ? parts_.tree.queue().fullest_bytes() : 0;
}

bool Pacer::give_memory_back() noexcept {
  const Result<bool> flushed = catch_bad_alloc([&] { return flush({.is_certain = true}); });
  state_.monitor.note(flushed.status());
  if (!flushed || !*flushed) return false;
  if (pending_bytes() < storage_.pool.plan().least_deltas() &&
      parts_.tree.node_bytes() > storage_.pool.plan().node_growth()) {
    has_idle_nodes_ = true;
  }
  // A store that is asleep has garbage to see to now.
  if (has_idle_nodes_ || is_asleep()) upkeep_.wake();
  return true;
}

Status Pacer::checkpoint_if_due() {
  reads_.history.sweep();
  const bool drops_nodes = has_idle_nodes_.exchange(false);
  // On a full device, what is left is spent only at a caller's wish.
  if (state_.is_full() || (!drops_nodes && !checkpointer_.due())) return {};
  const CheckpointLock lock = checkpointer_.lock();
  const std::optional<CheckpointDepth> depth = checkpointer_.due();
  if (!depth && !drops_nodes) return {};
  checkpointer_.writer(lock).leave_clearing_to_upkeep(has_workers_);
  Status taken = checkpointer_.checkpoint(lock, depth.value_or(CheckpointDepth::full));
  checkpointer_.writer(lock).leave_clearing_to_upkeep(false);
  return taken;
}

// In steps, since all stores take one lock for it.
void Pacer::count_writes() {
  const std::uint64_t total =
      commit_weight(parts_.committer.user_bytes(), parts_.committer.changes());
  std::uint64_t counted = writes_counted_;
  if (total >= counted + std::min(storage_.pool.plan().share / 32, 64 * kKiB) &&
      writes_counted_.compare_exchange_strong(counted, total)) {
    sharing_->count_writes(*this, total - counted);
  }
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
  if (sharing_ != nullptr) {
    count_writes();
    sharing_->relieve_if_short();
    if (limits_.is_over_share()) pressed_.store(true, std::memory_order_relaxed);
  }
  const StoreGauges store = checkpointer_.gauges();
  if (limits_.must_wait() || checkpointer_.policy().overdue(store) || headroom_is_off(store)) {
    pressed_.store(true, std::memory_order_relaxed);
  }
  if (!has_workers_) return;
  if (parts_.scheduler.has_work()) parts_.scheduler.work().wake();
  const bool wakes = is_asleep() && is_asleep_.exchange(false);
  if (wakes || parts_.wal.half_full()) wal_upkeep_.wake();
  if (wakes) upkeep_.wake_within(1s);
  if (checkpointer_.policy().due(store)) upkeep_.wake();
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
  split_.observe({{parts_.committer.changes(), reads_.hits.total(), reads_.misses()},
                  parts_.tree.page_bytes() / storage_.pool.plan().share},
                 seen_by_split_, storage_.cache.bytes());
  if (sharing_ != nullptr) sharing_->relieve_if_short();
  if (2 * split_.cache_allowance() < storage_.pool.plan().cache_share_step)
    reads_.loader.drop_unused_buffers();
  if (has_workers_ && parts_.scheduler.has_work()) parts_.scheduler.work().wake();
}

}  // namespace deltaleaf::internal

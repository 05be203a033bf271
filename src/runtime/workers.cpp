#include "runtime/workers.h"

#include "base/errors.h"

namespace deltaleaf::internal {

using namespace std::chrono_literals;

Status Workers::start(Executor& executor, const Terms& terms) {
  DELTALEAF_TRY(executor.start());
  has_own_clock_ = terms.has_own_clock;
  pacer_.fall_asleep();
  start(parts_.scheduler.work(), executor, {terms.flushers}, &Workers::flush);
  start(pacer_.upkeep(), executor, {}, &Workers::upkeep);
  if (terms.sync_interval) {
    // Half the interval is left for the write and the flush themselves.
    sync_period_ = std::max<std::chrono::microseconds>(
        std::chrono::microseconds(*terms.sync_interval) / 2, 200us);
    start(pacer_.wal_upkeep(), executor, {.is_urgent = true}, &Workers::sync);
  }
  if (parts_.scheduler.has_work()) parts_.scheduler.work().wake();
  if (checkpointer_.due() || parts_.tree.rules.features().expiring_trees != 0 ||
      storage_.space.has_pins()) {
    pacer_.upkeep().wake();
  }
  return {};
}

void Workers::start(Chore& chore, Executor& executor, Chore::Terms terms, Job job) {
  // Writers wake a chore far too often for one that fails.
  const auto rests_until = std::make_shared<std::atomic<Clock::time_point>>();
  chore.start(executor, terms, [this, job, rests_until]() -> Chore::Again {
    if (storage_.state.is_halted()) return std::nullopt;
    if (const Clock::duration rest = rests_until->load() - Clock::now(); rest > 0ms) return rest;
    const Result<Chore::Again> again = catch_bad_alloc([&] { return (this->*job)(); });
    if (again) return *again;
    storage_.state.monitor.note(again.status());
    *rests_until = Clock::now() + 100ms;
    return 100ms;
  });
}

void Workers::stop() {
  for (Chore* chore : {&parts_.scheduler.work(), &pacer_.upkeep(), &pacer_.wal_upkeep()}) {
    chore->stop();
  }
}

// A commit may have missed that the pacer fell asleep, so one more round follows that.
bool Workers::may_sleep(Lull& lull) {
  const Sequence last = parts_.timeline.last();
  lull = {last, last == lull.last ? lull.rounds + 1 : 0};
  if (lull.rounds == 0) return false;
  // The other chore may have let the pacer fall asleep after a commit that found it awake.
  if (lull.rounds > 1 && pacer_.is_asleep()) return parts_.timeline.last() == last;
  pacer_.fall_asleep();
  return false;
}

bool Workers::is_pressed() {
  const std::uint64_t stalls = pacer_.write_stalls();
  const Clock::time_point now = Clock::now();
  if (stalls_seen_.exchange(stalls) != stalls) pressed_until_ = now + 5ms;
  return now < pressed_until_.load() || parts_.scheduler.has_work();
}

// At full speed it is left to the next sync, which writes a block once however often it changed.
Status Workers::use_spare_time() {
  return is_pressed() ? Status{} : storage_.disk.flush_if_much_is_cached();
}

Result<Chore::Again> Workers::flush() {
  const Result<bool> flushed = pacer_.flush();
  DELTALEAF_TRY(flushed);
  if (*flushed && pacer_.is_asleep()) pacer_.upkeep().wake_within(1s);
  if (*flushed) {
    DELTALEAF_TRY(use_spare_time());
    return Chore::Again(0ms);
  }
  // A pause or a checkpoint may be in its way.
  return parts_.scheduler.has_work() && !storage_.state.is_full() ? Chore::Again(1s) : std::nullopt;
}

Status Workers::sweep_if_due() {
  if (Clock::now() < next_sweep_) return {};
  const Result<SweepTime> swept = pacer_.sweep();
  // One that fails has written in vain.
  next_sweep_ = Clock::now() + (swept ? 500ms : 30s);
  first_expiry_ = swept ? *swept : 0;
  return swept.status();
}

Result<Chore::Again> Workers::upkeep() {
  storage_.space.unpin_readers();
  const std::uint64_t checkpoints = checkpointer_.checkpoints();
  DELTALEAF_TRY(pacer_.checkpoint_if_due());
  DELTALEAF_TRY(sweep_if_due());
  if (checkpointer_.checkpoints() != checkpoints && checkpointer_.due()) return Chore::Again(1ms);
  const bool is_quiet = upkeep_lull_.rounds != 0 && upkeep_lull_.last == parts_.timeline.last();
  if (checkpointer_.clear_some_stale_blocks(is_quiet ? Space::Stale::all
                                                     : Space::Stale::not_reused_soon)) {
    DELTALEAF_TRY(use_spare_time());
    // Flushes that writers wait for come first.
    return Chore::Again(is_pressed() ? 10ms : 0ms);
  }

  if (Clock::now() < next_round_) return Chore::Again(next_round_ - Clock::now());
  next_round_ = Clock::now() + 1s;
  // Nothing tells it when a snapshot or a reader ends.
  if (!may_sleep(upkeep_lull_) || storage_.space.has_pins()) return Chore::Again(1s);
  if (first_expiry_ == kNoSweep) return Chore::Again();
  if (has_own_clock_) return Chore::Again(1s);
  // The system's clock may be set forward too.
  const auto left = point_of(Time{first_expiry_} * 1000) - point_of(parts_.timeline.clock().now());
  return Chore::Again(std::clamp<std::chrono::milliseconds>(left, 1s, 1min));
}

Result<Chore::Again> Workers::sync() {
  const Clock::time_point now = Clock::now();
  if (!next_sync_) next_sync_ = now + sync_period_;
  Status status;
  if (now >= *next_sync_) {
    next_sync_ = now + sync_period_;
    if (parts_.wal.has_unsynced()) {
      status = parts_.committer.make_durable(parts_.timeline.last());
    } else if (may_sleep(sync_lull_)) {
      // A group that is only in the ring holds its buffer.
      if (storage_.pool.plan().is_shared) status = parts_.committer.write_wal_buffer();
      next_sync_.reset();
    }
  } else if (parts_.wal.half_full()) {
    status = parts_.committer.write_wal_buffer();
  }
  if (checkpointer_.due()) pacer_.upkeep().wake();
  DELTALEAF_TRY(status);
  if (parts_.wal.half_full()) return Chore::Again(0ms);
  return next_sync_ ? Chore::Again(*next_sync_ - Clock::now()) : std::nullopt;
}

}  // namespace deltaleaf::internal

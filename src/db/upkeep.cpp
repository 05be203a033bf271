#include "db/upkeep.h"

#include <pthread.h>

#include <system_error>

#include "base/errors.h"
#include "base/signals_blocked.h"
#include "db/engine.h"

namespace deltaleaf::internal {
namespace {

using namespace std::chrono_literals;
using Step = FlushScheduler::Step;

}  // namespace

Status Upkeep::start() {
  const Options& options = engine_.options;
  if (options.read_only || options.flush_threads == 0) return {};
  const SignalsBlocked blocked;
  const auto spawn = [&](const char* name, void (Upkeep::*run)()) {
    pthread_setname_np(threads_.emplace_back(run, this).native_handle(), name);
  };
  try {
    for (std::size_t i = 0; i < flusher_count(options); ++i) {
      spawn("deltaleaf-flush", &Upkeep::run_flusher);
    }
    spawn("deltaleaf-check", &Upkeep::run_checkpointer);
    if (options.wal) spawn("deltaleaf-sync", &Upkeep::run_syncer);
  } catch (const std::system_error& error) {
    return Error(ErrorCode::out_of_memory, std::string("cannot start a thread: ") + error.what() +
                                               "; with flush_threads = 0 none is needed");
  }
  background_ = true;
  return {};
}

void Upkeep::stop() {
  stopping_ = true;
  for (Signal* signal : {&engine_.scheduler.work(), &checkpoint_due_, &wal_filling_, &stop_}) {
    signal->notify();
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

// Background work that fails is tried again later. A caller who needs it done does it, and gets
// the error.
void Upkeep::rest(Signal& signal, Signal::Ticket ticket, bool failed) {
  if (!failed) return signal.wait(ticket, 1s);
  const Signal::Ticket until_stop = stop_.ticket();
  if (!stopping_) stop_.wait(until_stop, 100ms);
}

void Upkeep::run_flusher() {
  Signal& work = engine_.scheduler.work();
  for (Signal::Ticket ticket = work.ticket(); !stopping_; ticket = work.ticket()) {
    const bool barred = engine_.full.is_full() || engine_.disk.halted();
    const Result<bool> flushed = barred ? Result<bool>(false) : flush_or_cut(0);
    if (!flushed || !*flushed) rest(work, ticket, !flushed);
  }
}

void Upkeep::run_checkpointer() {
  for (Signal::Ticket ticket = checkpoint_due_.ticket(); !stopping_;
       ticket = checkpoint_due_.ticket()) {
    rest(checkpoint_due_, ticket, !checkpoint_if_due());
  }
}

void Upkeep::run_syncer() {
  // Half the interval is left for the write and the flush themselves.
  const auto period = std::max<std::chrono::microseconds>(
      std::chrono::microseconds(engine_.options.sync_interval) / 2, 200us);
  Clock::time_point next_sync = Clock::now() + period;
  for (Signal::Ticket ticket = wal_filling_.ticket(); !stopping_; ticket = wal_filling_.ticket()) {
    Status status;
    if (const Clock::time_point now = Clock::now(); now >= next_sync) {
      next_sync = now + period;
      if (engine_.wal.has_unsynced()) {
        status = engine_.committer.make_durable(engine_.timeline.last());
      }
    } else if (engine_.wal.half_full()) {
      status = engine_.full.attempt([&] { return engine_.wal.write_gathered(); });
    } else {
      wal_filling_.wait(ticket, std::chrono::ceil<std::chrono::microseconds>(next_sync - now));
    }
    if (!status) rest(wal_filling_, ticket, true);
    if (engine_.checkpointer.due()) checkpoint_due_.notify();
  }
}

// False if there was nothing that this thread could do.
Result<bool> Upkeep::flush_or_cut(std::size_t incoming) {
  const Result<Step> step = engine_.scheduler.step(incoming);
  if (!step && step.error().code() == ErrorCode::no_space) engine_.full.note();
  DELTALEAF_TRY(step);
  if (*step == Step::idle) return false;
  if (*step == Step::held_back) {
    const Checkpointer::Turn turn = engine_.checkpointer.try_turn();
    if (!turn) return false;
    DELTALEAF_TRY(engine_.checkpointer.cut_oldest(turn));
  }
  rebalance();
  if (engine_.checkpointer.due()) checkpoint_due_.notify();
  return true;
}

Status Upkeep::checkpoint_if_due() {
  Checkpointer& checkpointer = engine_.checkpointer;
  // On a full device, what is left is spent only at a caller's wish.
  if (engine_.full.is_full() || !checkpointer.due()) return {};
  const Checkpointer::Turn turn = checkpointer.take_turn();
  const std::optional<Checkpointer::Depth> depth = checkpointer.due();
  return depth ? checkpointer.checkpoint(turn, *depth) : Status{};
}

void Upkeep::after_commit() {
  const bool over = engine_.limits.must_wait() || engine_.checkpointer.overdue();
  if (over) pressed_.store(true, std::memory_order_relaxed);
  if (background_) {
    if (engine_.limits.wants_flush()) engine_.scheduler.work().notify();
    if (engine_.wal.half_full()) wal_filling_.notify();
    if (engine_.checkpointer.due()) checkpoint_due_.notify();
    return;
  }
  // The commit has succeeded whatever happens here, and a later one will meet the same failure.
  while (!engine_.full.is_full() && engine_.limits.wants_flush()) {
    const Result<bool> flushed = flush_or_cut(0);
    if (!flushed || !*flushed) break;
  }
  static_cast<void>(checkpoint_if_due());
}

Status Upkeep::catch_up() {
  constexpr unsigned kMostFlushes = 8;
  for (unsigned i = 0; i < kMostFlushes && engine_.limits.wants_flush(); ++i) {
    const Result<bool> flushed = flush_or_cut(0);
    if (!flushed || !*flushed) return flushed.status();
  }
  return {};
}

Status Upkeep::make_room(std::size_t incoming) {
  // The WAL holds a copy, and the flush will need memory to sort it.
  const std::size_t needed = incoming > kLargeCommit ? 3 * incoming : 0;
  Signal& progress = engine_.scheduler.progress();
  for (bool stalled = false;; stalled = true) {
    const Signal::Ticket ticket = progress.ticket();
    if (engine_.full.is_full()) return make_room_for_removes();
    if (engine_.checkpointer.overdue()) {
      DELTALEAF_TRY(checkpoint_if_due());
    }
    if (engine_.limits.must_wait(needed)) engine_.reclaimer.collect();
    if (!engine_.limits.must_wait(needed)) break;
    DELTALEAF_TRY(engine_.check_writable());
    if (!stalled) ++engine_.write_stalls;
    engine_.scheduler.work().notify();
    // Memory may be held by a commit whose own thread gave up on syncing it.
    if (!engine_.timeline.frozen()) {
      DELTALEAF_TRY(engine_.committer.await_synced_commits());
    }
    const Result<bool> worked = flush_or_cut(needed);
    if (!worked && !engine_.full.is_full()) return worked.status();
    if (worked && !*worked) progress.wait(ticket, 1ms);
  }
  pressed_.store(false, std::memory_order_relaxed);
  if (needed != 0) engine_.cache.make_room(needed);
  return {};
}

// Puts that are pending stay so, and removes get a little memory beyond the limit.
Status Upkeep::make_room_for_removes() {
  const Checkpointer::Turn turn = engine_.checkpointer.take_turn();
  const std::size_t pending = engine_.tree.queue().bytes();
  if (pending_when_relieved_ == 0) pending_when_relieved_ = pending;
  if (pending < pending_when_relieved_ + engine_.pool.capacity() / 64) return {};
  if (engine_.timeline.frozen()) return Error(ErrorCode::no_space, "no room for the bulk load");
  DELTALEAF_TRY(engine_.options.wal
                    ? engine_.checkpointer.relieve(turn)
                    : engine_.checkpointer.checkpoint(turn, Checkpointer::Depth::full));
  DELTALEAF_TRY(engine_.checkpointer.cut_oldest(turn));
  pending_when_relieved_ = std::min(pending_when_relieved_, engine_.tree.queue().bytes());
  return {};
}

Status Upkeep::make_wal_room() {
  ++engine_.write_stalls;
  const Checkpointer::Turn turn = engine_.checkpointer.take_turn();
  if (engine_.wal.demand() == 0 || engine_.timeline.frozen()) return {};
  Status status = engine_.checkpointer.meet_wal_demand(turn);
  if (!status) engine_.wal.withdraw_demand();
  return status;
}

Status Upkeep::admit_put() {
  constexpr unsigned kEagerAttempts = 8;
  const auto refusal = [](const std::string& cause) {
    return Error(ErrorCode::no_space,
                 "the device is full; remove keys or free some space, and try again" + cause);
  };
  const Checkpointer::Turn turn = engine_.checkpointer.take_turn();
  // Each attempt writes, so a program that retries in a loop must not wear the drive out.
  if (background_ && refusals_ >= kEagerAttempts && engine_.full.is_full() &&
      engine_.timeline.last() == last_when_refused_ && Clock::now() < last_refusal_ + 20ms) {
    return refusal("");
  }
  const Status resumed = engine_.checkpointer.resume_puts(turn);
  if (resumed) {
    refusals_ = 0;
    pending_when_relieved_ = 0;
    return {};
  }
  ++refusals_;
  last_refusal_ = Clock::now();
  last_when_refused_ = engine_.timeline.last();
  return resumed.error().code() == ErrorCode::no_space
             ? refusal(" (" + resumed.error().message() + ")")
             : resumed;
}

void Upkeep::rebalance() {
  Reader& reader = engine_.reader;
  engine_.split.observe({engine_.committer.changes(), reader.hits(), reader.misses()},
                        engine_.cache.bytes());
  if (engine_.split.cache_allowance() < engine_.pool.capacity() / 64) {
    reader.loader().drop_idle_desks();
  }
  if (background_ && engine_.limits.wants_flush()) engine_.scheduler.work().notify();
}

}  // namespace deltaleaf::internal

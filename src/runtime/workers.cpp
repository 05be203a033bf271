#include "runtime/workers.h"

#include <pthread.h>
#include <system_error>

#include "base/errors.h"
#include "base/signals_blocked.h"

namespace deltaleaf::internal {

using namespace std::chrono_literals;

Status Workers::start(std::size_t flushers,
                      std::optional<std::chrono::milliseconds> sync_interval) {
  const SignalsBlocked blocked;
  try {
    for (std::size_t i = 0; i < flushers; ++i)
      spawn("deltaleaf-flush", parts_.scheduler.work(), &Workers::flush);
    spawn("deltaleaf-check", pacer_.checkpoint_due(), &Workers::checkpoint);
    if (!sync_interval) return {};
    // Half the interval is left for the write and the flush themselves.
    sync_period_ =
        std::max<std::chrono::microseconds>(std::chrono::microseconds(*sync_interval) / 2, 200us);
    next_sync_ = Clock::now() + sync_period_;
    spawn("deltaleaf-sync", pacer_.wal_filling(), &Workers::sync);
  } catch (const std::system_error& error) {
    return Error(ErrorCode::out_of_memory, std::string("cannot start a thread: ") + error.what() +
                                               "; with flush_threads = 0 none is needed");
  }
  return {};
}

void Workers::spawn(const char* name, Signal& signal, Job job) {
  std::thread& thread = threads_.emplace_back([this, &signal, job] {
    for (Signal::Ticket ticket = signal.ticket(); !stopping_; ticket = signal.ticket()) {
      if (catch_bad_alloc([&] { return (this->*job)(ticket); })) continue;
      const Signal::Ticket until_stop = stop_.ticket();
      if (!stopping_) stop_.wait(until_stop, 100ms);
    }
  });
  pthread_setname_np(thread.native_handle(), name);
}

void Workers::stop() {
  stopping_ = true;
  for (Signal* signal :
       {&parts_.scheduler.work(), &pacer_.checkpoint_due(), &pacer_.wal_filling(), &stop_}) {
    signal->notify();
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

Status Workers::flush(Signal::Ticket ticket) {
  const Result<bool> flushed = parts_.tree.storage().state.is_halted() ? false : pacer_.flush();
  if (flushed && !*flushed) parts_.scheduler.work().wait(ticket, 1s);
  return flushed.status();
}

Status Workers::checkpoint(Signal::Ticket ticket) {
  DELTALEAF_TRY(pacer_.checkpoint_if_due());
  if (Clock::now() >= next_sweep_) {
    const Status swept = pacer_.sweep();
    // One that fails has written in vain.
    next_sweep_ = Clock::now() + (swept ? 500ms : 30s);
    DELTALEAF_TRY(swept);
  }
  while (!stopping_ && !checkpointer_.due() &&
         checkpointer_.clear_some_stale_blocks(Space::Stale::not_reused_soon)) {
  }
  const Sequence last = parts_.timeline.last();
  pacer_.checkpoint_due().wait(ticket, 1s);
  while (!stopping_ && parts_.timeline.last() == last &&
         pacer_.checkpoint_due().ticket() == ticket &&
         checkpointer_.clear_some_stale_blocks(Space::Stale::all)) {
  }
  return {};
}

Status Workers::sync(Signal::Ticket ticket) {
  Status status;
  if (const Clock::time_point now = Clock::now(); now >= next_sync_) {
    next_sync_ = now + sync_period_;
    if (parts_.wal.has_unsynced()) status = parts_.committer.make_durable(parts_.timeline.last());
  } else if (parts_.wal.half_full()) {
    status = parts_.committer.write_wal_buffer();
  } else {
    pacer_.wal_filling().wait(ticket,
                              std::chrono::ceil<std::chrono::microseconds>(next_sync_ - now));
  }
  if (checkpointer_.due()) pacer_.checkpoint_due().notify();
  return status;
}

}  // namespace deltaleaf::internal

#include "commit/writer_exclusion.h"

#include <mutex>

namespace deltaleaf::internal {

Result<WriterExclusion::Hold> WriterExclusion::acquire() {
  while (true) {
    {
      const std::lock_guard lock(latch_);
      // Under the latch, since a holder that gave up for closing has left its overhaul behind.
      DELTALEAF_TRY(state_.check_writable());
      if (!held_) {
        held_ = true;
        move_to_this_thread();
        return Hold(this);
      }
    }
    DELTALEAF_TRY(wait());
  }
}

void WriterExclusion::Release::operator()(WriterExclusion* exclusion) const {
  {
    const std::lock_guard lock(exclusion->latch_);
    exclusion->owner_.store({});
    exclusion->held_ = false;
  }
  exclusion->released_.notify();
}

Status WriterExclusion::wait() {
  const Signal::Ticket ticket = released_.ticket();
  if (owner_.load() == std::this_thread::get_id()) {
    return Error(ErrorCode::locked, "this thread has a bulk load open; commit or destroy it first");
  }
  if (!held_ || !state_.check_writable()) return {};
  const Monitor::Stall stall(state_.monitor, Monitor::Cause::exclusive);
  released_.wait(ticket, std::chrono::seconds(1));
  return {};
}

}  // namespace deltaleaf::internal

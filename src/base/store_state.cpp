#include "base/store_state.h"

namespace deltaleaf::internal {

// The refusal is made now, since there may be no memory for it when the store halts.
StoreState::StoreState(bool read_only, EventHandler on_event)
    : monitor(std::move(on_event)),
      mode_(read_only ? Mode::read_only : Mode::writable),
      refusal_(Error(ErrorCode::read_only,
                     read_only
                         ? "the store was opened read-only"
                         : "the store is read-only until it is reopened, because memory ran out")) {
  static_cast<void>(out_of_memory());
}

Error StoreState::why_closed() const {
  if (!fork_.in_child()) return closed_error();
  return {ErrorCode::closed, "the store belongs to the process that opened it, not to its child"};
}

void StoreState::become_full() {
  if (!move(Mode::writable, Mode::full)) return;
  monitor.events.post(
      Event::Kind::device_full,
      "the device is full; puts are refused until keys are removed or space is freed");
}

void StoreState::halt(std::string_view cause, std::string_view detail) noexcept {
  if (mode() == Mode::read_only) return;
  std::call_once(halting_, [&] {
    static_cast<void>(catch_bad_alloc([&] {
      std::string message = "the store is read-only until it is reopened, because ";
      message.append(cause).append(detail.empty() ? "" : ": ").append(detail);
      return refusal_ = Error(ErrorCode::read_only, std::move(message));
    }));
    mode_.store(Mode::halted, std::memory_order_release);
    monitor.events.post(Event::Kind::read_only, refusal_.error().message());
  });
}

bool StoreState::begin_closing() {
  Phase open = Phase::open;
  return phase_.compare_exchange_strong(open, Phase::closing);
}

}  // namespace deltaleaf::internal

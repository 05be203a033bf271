#include "base/event_queue.h"

#include <algorithm>
#include <utility>

namespace deltaleaf::internal {

void EventQueue::post(Event::Kind kind, std::string_view message,
                      std::chrono::nanoseconds duration) noexcept {
  constexpr std::size_t kMostWaitingDamage = 64;
  // A busy store stalls thousands of times a second.
  constexpr std::chrono::milliseconds kStallsGatherFor{250};
  if (!handler_) return;
  try {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    if (kind == Event::Kind::damage) {
      if (message == last_damage_ || waiting_.size() >= kMostWaitingDamage) return;
      last_damage_ = message;
    }
    const auto same = std::ranges::find_if(waiting_, [&](const Event& event) {
      return event.kind == kind && event.message == message;
    });
    if (same != waiting_.end()) {
      same->duration += duration;
      return;
    }
    waiting_.push_back({kind, std::string(message), duration});
    if (!has_threads_) {
      waits_for_caller_ = true;
    } else if (kind == Event::Kind::stall) {
      delivery_.wake_within(kStallsGatherFor);
    } else {
      delivery_.wake();
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the stats still show it.
  }
}

void EventQueue::start(Executor& executor) {
  const std::lock_guard lock(mutex_);
  delivery_.start(executor, {}, [this]() -> Chore::Again {
    deliver();
    return std::nullopt;
  });
  has_threads_ = true;
  if (waits_for_caller_.exchange(false)) delivery_.wake();
}

void EventQueue::stop() noexcept {
  delivery_.stop();
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  deliver();
}

void EventQueue::deliver() noexcept {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_delivering_, true)) return;
  const std::vector<Event> events = std::exchange(waiting_, {});
  waits_for_caller_ = false;
  lock.unlock();
  for (const Event& event : events) {
    try {
      handler_(event);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
    }
  }
  lock.lock();
  is_delivering_ = false;
}

}  // namespace deltaleaf::internal

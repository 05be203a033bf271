#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

#include "deltaleaf/expiry.h"

namespace deltaleaf::internal {

/// Milliseconds since 1970, in six bytes.
using Time = std::uint64_t;

inline constexpr Time kNever = (Time{1} << 48) - 1;

/// 0 stands for no time, so the least is 1.
inline Time time_of(TimePoint point) {
  return static_cast<Time>(std::clamp<std::int64_t>(point.time_since_epoch().count(), 1, kNever));
}

inline TimePoint point_of(Time time) { return TimePoint(std::chrono::milliseconds(time)); }

/// The time that records expire by. It never goes back.
class StoreClock {
 public:
  explicit StoreClock(Clock source = {}) : source_(std::move(source)) {}

  /// It calls the program's code, so hold no lock.
  Time now() {
    const auto read = source_ ? source_() : std::chrono::system_clock::now();
    const Time time =
        std::min(time_of(std::chrono::floor<std::chrono::milliseconds>(read)), kNever - 1);
    Time seen = latest_.load();
    while (seen < time && !latest_.compare_exchange_weak(seen, time)) {
    }
    return std::max(seen, time);
  }

  /// For a store that takes another's place.
  void start_from(const StoreClock& earlier) { latest_ = std::max(latest(), earlier.latest()); }

  /// At least what any now() so far has given.
  [[nodiscard]] Time latest() const { return latest_.load(); }

 private:
  const Clock source_;
  std::atomic<Time> latest_{1};
};

}  // namespace deltaleaf::internal

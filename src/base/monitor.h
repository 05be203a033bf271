#pragma once

#include "base/event_queue.h"
#include "base/stopwatch.h"

namespace deltaleaf::internal {

/// What a store tells its operator, besides the counters that its parts keep.
class Monitor {
 public:
  /// As in Stats::Stalls.
  enum class Cause : std::uint8_t { memory, wal, space, exclusive };

  /// A writer waits for as long as it lives.
  class Stall {
   public:
    Stall(Monitor& monitor, Cause cause) : monitor_(monitor), cause_(cause) {}
    Stall(const Stall&) = delete;
    Stall& operator=(const Stall&) = delete;
    ~Stall() { monitor_.add_stall(cause_, std::chrono::steady_clock::now() - start_); }

    [[nodiscard]] std::chrono::steady_clock::time_point start() const { return start_; }

   private:
    Monitor& monitor_;
    const Cause cause_;
    const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

  explicit Monitor(EventHandler handler) : events(std::move(handler)) {}

  /// Reports the failure if it is damage.
  void note(const Status& status) noexcept {
    if (!status && status.error().code() == ErrorCode::corruption) {
      events.post(Event::Kind::damage, status.error().message());
    }
  }
  void report(Stats& stats) const;

  SampledTimings gets;
  SampledTimings commits;
  Timings synced_commits;
  Timings flushes;
  Timings checkpoints;
  Timings device_flushes;
  EventQueue events;

 private:
  struct Waits {
    std::atomic<std::uint64_t> count{0};
    std::atomic<std::int64_t> nanoseconds{0};
  };

  void add_stall(Cause cause, std::chrono::nanoseconds time) noexcept;

  std::array<Waits, 4> waits_;
};

}  // namespace deltaleaf::internal

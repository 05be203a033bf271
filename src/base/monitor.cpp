#include "base/monitor.h"

namespace deltaleaf::internal {

void Monitor::add_stall(Cause cause, std::chrono::nanoseconds time) noexcept {
  constexpr std::array<std::string_view, 4> kMessages{
      "writers waited for memory", "writers waited for room in the WAL",
      "writers waited for space on the device",
      "writers waited for a bulk load, a shrink or a large batch"};
  const auto index = static_cast<std::size_t>(cause);
  ++waits_[index].count;
  waits_[index].nanoseconds += time.count();
  events.post(Event::Kind::stall, kMessages[index], time);
}

void Monitor::report(Stats& stats) const {
  const auto stall = [this](Cause cause) {
    const Waits& waits = waits_[static_cast<std::size_t>(cause)];
    return Stats::Stall{waits.count, std::chrono::nanoseconds(waits.nanoseconds)};
  };
  stats.stalls = {stall(Cause::memory), stall(Cause::wal), stall(Cause::space),
                  stall(Cause::exclusive)};
  stats.latency = {gets.read(),    commits.read(),     synced_commits.read(),
                   flushes.read(), checkpoints.read(), device_flushes.read()};
}

}  // namespace deltaleaf::internal

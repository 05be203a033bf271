#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "workload/operations.h"

namespace deltaleaf::bench {

/// Called on the caller's thread while others work. It returns false to stop them.
using Tick = std::function<bool()>;
using Work = std::function<void(Lane lane, const std::atomic<bool>& stop)>;

/// Runs `work` on `count` threads, and ticks until all have returned. If one fails, the others are
/// stopped and its exception is thrown here.
void run_threads(unsigned count, const Work& work, const Tick& tick);

/// The lane's part of `total`, such that the parts add up to it.
constexpr std::uint64_t share_of(std::uint64_t total, Lane lane) {
  return total / lane.count + (lane.index < total % lane.count ? 1 : 0);
}

}  // namespace deltaleaf::bench

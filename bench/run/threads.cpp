#include "run/threads.h"

#include <algorithm>
#include <future>
#include <vector>

namespace deltaleaf::bench {

void run_threads(unsigned count, const Work& work, const Tick& tick) {
  std::atomic<bool> stop = false;
  const auto stopping_on_failure = [&stop](const auto& action) {
    try {
      action();
    } catch (...) {
      stop = true;
      throw;
    }
  };
  // Destroying a future waits for its thread, so none outlives this call.
  std::vector<std::future<void>> threads;
  stopping_on_failure([&] {
    for (unsigned index = 0; index < count; ++index) {
      threads.push_back(std::async(std::launch::async, [&, lane = Lane{index, count}] {
        stopping_on_failure([&] { work(lane, stop); });
      }));
    }
    // Short runs get early ticks, and long ones are not disturbed by many.
    std::chrono::milliseconds pause(1);
    for (std::future<void>& thread : threads) {
      while (thread.wait_for(pause) == std::future_status::timeout) {
        if (!stop && !tick()) stop = true;
        pause = std::min(pause + pause / 4 + std::chrono::milliseconds(1),
                         std::chrono::milliseconds(50));
      }
      thread.get();
    }
  });
}

}  // namespace deltaleaf::bench

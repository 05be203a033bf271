#pragma once

#include <atomic>
#include <chrono>
#include <functional>

namespace deltaleaf::test {

/// Runs `body(index)` on `count` threads, joins them, and rethrows the first exception.
/// `stop`, if given, is set as soon as one throws.
void run_threads(unsigned count, const std::function<void(unsigned)>& body,
                 std::atomic<bool>* stop = nullptr);

/// False after a minute, which is far above any honest delay and only turns a hang into a failure.
bool eventually(const std::function<bool()>& holds,
                std::chrono::milliseconds pause = std::chrono::milliseconds(1));

}  // namespace deltaleaf::test

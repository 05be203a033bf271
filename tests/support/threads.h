#pragma once

#include <atomic>
#include <functional>

namespace deltaleaf::test {

/// Runs `body(index)` on `count` threads, joins them, and rethrows the first exception.
/// `stop`, if given, is set as soon as one throws.
void run_threads(unsigned count, const std::function<void(unsigned)>& body,
                 std::atomic<bool>* stop = nullptr);

}  // namespace deltaleaf::test

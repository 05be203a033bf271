#include "support/threads.h"

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace deltaleaf::test {

void run_threads(unsigned count, const std::function<void(unsigned)>& body,
                 std::atomic<bool>* stop) {
  std::mutex mutex;
  std::exception_ptr first;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      try {
        body(index);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (!first) first = std::current_exception();
        if (stop != nullptr) *stop = true;
      }
    });
  }
  threads.clear();
  if (first) std::rethrow_exception(first);
}

bool eventually(const std::function<bool()>& holds, std::chrono::milliseconds pause) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace deltaleaf::test

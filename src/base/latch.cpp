#include "base/latch.h"

#include <chrono>
#include <thread>

namespace deltaleaf::internal {
namespace {

void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void Backoff::wait() {
  constexpr unsigned kSpinRounds = 6;
  constexpr unsigned kYieldRounds = 12;
  if (rounds_ < kSpinRounds) {
    for (unsigned i = 0; i < (4U << rounds_); ++i) relax_cpu();
  } else if (rounds_ < kYieldRounds) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  ++rounds_;
}

void take_contended(std::atomic<bool>& held) {
  Backoff backoff;
  do {
    backoff.wait();
  } while (held.load(std::memory_order_relaxed) || held.exchange(true, std::memory_order_acquire));
}

}  // namespace deltaleaf::internal

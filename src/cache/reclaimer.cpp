#include "cache/reclaimer.h"

#include <mutex>

namespace deltaleaf::internal {

void Reclaimer::retire(const void* object, void (*destroy)(const void*)) {
  const std::lock_guard lock(latch_);
  retired_.push_back({memory_.stamp(), object, destroy});
}

bool Reclaimer::collect() {
  std::unique_lock lock(latch_);
  if (retired_.empty()) return false;
  const std::uint64_t epoch = memory_.advance();
  bool freed = false;
  while (!retired_.empty() && retired_.front().epoch + 2 <= epoch) {
    const Retired retired = retired_.front();
    retired_.pop_front();
    lock.unlock();
    retired.destroy(retired.object);
    freed = true;
    lock.lock();
  }
  return freed;
}

void Reclaimer::collect_all() {
  memory_.wait_for_all();
  collect();
}

void Reclaimer::wait_for_readers() {
  memory_.wait_for_all();
  blocks_.wait_for_all();
}

}  // namespace deltaleaf::internal

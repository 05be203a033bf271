#include "memory/reclaimer.h"

#include <algorithm>
#include <mutex>

namespace deltaleaf::internal {

void Retired::enlist(const Retirable& object) {
  const std::lock_guard lock(latch_);
  const std::uint64_t epoch = memory_.stamp();
  List& list = lists_[epoch % lists_.size()];
  object.next_retired_ = std::exchange(list.first, &object);
  list.epoch = epoch;
}

bool Retired::collect() {
  std::array<const Retirable*, 3> unreachable{};
  {
    const std::lock_guard lock(latch_);
    if (std::ranges::none_of(lists_, [](const List& list) { return list.first != nullptr; }))
      return false;
    const std::uint64_t epoch = memory_.advance();
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      if (lists_[i].epoch + 2 <= epoch) unreachable[i] = std::exchange(lists_[i].first, nullptr);
    }
  }
  bool freed = false;
  for (const Retirable* next : unreachable) {
    while (next != nullptr) {
      const Retirable* object = std::exchange(next, next->next_retired_);
      object->destroy_(object);
      freed = true;
    }
  }
  return freed;
}

void Retired::collect_all() {
  memory_.wait_for_all();
  collect();
}

}  // namespace deltaleaf::internal

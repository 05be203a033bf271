#include "base/range_set.h"

namespace deltaleaf::internal {

void RangeSet::add(std::string begin, std::string end) {
  if (begin >= end) return;
  auto range = ranges_.upper_bound(begin);
  if (range != ranges_.begin() && std::prev(range)->second >= begin) {
    --range;
    if (range->second >= end) return;
    range->second = std::move(end);
  } else {
    range = ranges_.emplace_hint(range, std::move(begin), std::move(end));
  }
  for (auto next = std::next(range); next != ranges_.end() && next->first <= range->second;) {
    if (next->second > range->second) range->second = std::move(next->second);
    next = ranges_.erase(next);
  }
}

void RangeSet::remove_key(std::string_view key) {
  const Range* range = find(key, true);
  if (range == nullptr) return;
  auto removed = ranges_.extract(range->first);
  add(std::move(removed.key()), std::string(key));
  add(std::string(key) + '\0', std::move(removed.mapped()));
}

const RangeSet::Range* RangeSet::find(std::string_view key, bool upward) const {
  const auto next = upward ? ranges_.upper_bound(key) : ranges_.lower_bound(key);
  if (next == ranges_.begin()) return nullptr;
  const Range& range = *std::prev(next);
  return (upward ? key < range.second : key <= range.second) ? &range : nullptr;
}

}  // namespace deltaleaf::internal

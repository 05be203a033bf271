#include "versions/moment.h"

#include <memory>

namespace deltaleaf::internal {
namespace {

// A snapshot takes little memory, so it remembers only the latest few.
constexpr std::size_t kMostBytes = 512;
constexpr std::size_t kRangeOverhead = 128;

}  // namespace

void EmptyRanges::add(std::string_view begin, std::string_view end) {
  const std::lock_guard lock(latch_);
  std::size_t bytes = begin.size() + end.size() + kRangeOverhead;
  for (const auto& [from, to] : ranges_.ranges()) {
    if (to < begin || end < from) bytes += from.size() + to.size() + kRangeOverhead;
  }
  if (bytes > kMostBytes) ranges_.clear();
  ranges_.add(std::string(begin), std::string(end));
}

std::optional<std::string> EmptyRanges::far_end(std::string_view key, bool upward) {
  const std::lock_guard lock(latch_);
  const RangeSet::Range* range = ranges_.find(key, upward);
  if (range == nullptr) return std::nullopt;
  return upward ? range->second : range->first;
}

void Moment::note_empty(std::string_view begin, std::string_view end) const {
  EmptyRanges* ranges = empty_ranges();
  if (ranges == nullptr) {
    auto fresh = std::make_unique<EmptyRanges>();
    if (empty_ranges_.compare_exchange_strong(ranges, fresh.get())) ranges = fresh.release();
  }
  ranges->add(begin, end);
}

}  // namespace deltaleaf::internal

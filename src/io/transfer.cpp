#include "io/transfer.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// Past this, merging saves no time and only serialises the device. With whole blocks it also keeps
// a transfer's pieces below IOV_MAX.
constexpr std::size_t kMaxMergedBytes = std::size_t{1} << 20;

}  // namespace

TransferPlan::TransferPlan(std::vector<Segment> segments) {
  if (!std::ranges::is_sorted(segments, {}, &Segment::offset)) {
    std::ranges::sort(segments, {}, &Segment::offset);
  }
  pieces_.reserve(segments.size());  // Transfers point into it, so it must never move.
  transfers_.reserve(segments.size());
  for (const Segment& segment : segments) add(segment);
}

void TransferPlan::add(const Segment& segment) {
  const iovec& memory = segment.memory;
  Transfer* last = transfers_.empty() ? nullptr : &transfers_.back();
  if (last == nullptr || last->offset + last->length != segment.offset ||
      last->length + memory.iov_len > kMaxMergedBytes) {
    transfers_.push_back({segment.offset, memory.iov_len, {&pieces_.emplace_back(memory), 1}});
    return;
  }
  last->length += memory.iov_len;
  iovec& tail = pieces_.back();
  if (static_cast<std::byte*>(tail.iov_base) + tail.iov_len == memory.iov_base) {
    tail.iov_len += memory.iov_len;
  } else {
    pieces_.push_back(memory);
    last->pieces = {last->pieces.data(), last->pieces.size() + 1};
  }
}

}  // namespace deltaleaf::internal

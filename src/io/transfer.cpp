#include "io/transfer.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// Past this, merging saves no time and only serialises the device. With whole blocks it also keeps
// a transfer's pieces below IOV_MAX.
constexpr std::size_t kMaxMergedBytes = std::size_t{1} << 20;

}  // namespace

TransferPlan::TransferPlan(std::vector<FileSpan> spans) {
  if (!std::ranges::is_sorted(spans, {}, &FileSpan::offset)) {
    std::ranges::sort(spans, {}, &FileSpan::offset);
  }
  pieces_.reserve(spans.size());  // Transfers point into it, so it must never move.
  transfers_.reserve(spans.size());
  for (const FileSpan& span : spans) add(span);
}

void TransferPlan::add(const FileSpan& span) {
  const iovec& memory = span.memory;
  Transfer* last = transfers_.empty() ? nullptr : &transfers_.back();
  if (last == nullptr || last->offset + last->length != span.offset ||
      last->length + memory.iov_len > kMaxMergedBytes) {
    transfers_.push_back({span.offset, memory.iov_len, {&pieces_.emplace_back(memory), 1}});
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

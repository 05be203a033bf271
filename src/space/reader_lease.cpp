#include "space/reader_lease.h"

#include <algorithm>

#include "base/errors.h"
#include "format/free_map.h"

namespace deltaleaf::internal {
namespace {

constexpr int kMapIndexCountBits = 19;

// The system searches a file's locks one by one, so the smallest gaps are marked too.
void join_into_few(std::vector<FileMarks::Span>& spans) {
  constexpr std::size_t kMostSpans = 16;
  std::ranges::sort(spans, {}, &FileMarks::Span::begin);
  for (std::uint64_t gap = 1; gap == 1 || spans.size() > kMostSpans; gap *= 2) {
    std::size_t count = 0;
    for (const FileMarks::Span span : spans) {
      if (count != 0 && span.begin < spans[count - 1].end + gap) {
        spans[count - 1].end = std::max(spans[count - 1].end, span.end);
      } else {
        spans[count++] = span;
      }
    }
    spans.resize(count);
  }
}

}  // namespace

ReaderLease::~ReaderLease() {
  for (const FileMarks::Span& span : held_) marks_->clear(span);
}

BlobRef ReaderLease::map_marked_as(std::uint64_t mark) {
  const std::uint64_t index_blocks = mark % (1U << kMapIndexCountBits);
  return {Address{mark >> kMapIndexCountBits},
          static_cast<std::uint32_t>(MapRoot::size_for(index_blocks))};
}

Status ReaderLease::set(FileMarks::Span span) {
  held_.reserve(held_.size() + 1);
  if (!marks_->set(span)) return Error(ErrorCode::io, "the system refused a lock on the store");
  held_.push_back(span);
  return {};
}

Status ReaderLease::begin_reading_wal() {
  using enum FileMarks::Kind;
  const bool is_new = held_.empty();
  DELTALEAF_TRY(set(FileMarks::Span::one(opening, generation_)));
  if (!is_new) return {};
  DELTALEAF_TRY(set(FileMarks::Span::one(generation, generation_)));
  if (map_.bytes < MapRoot::size_for(0)) return {};
  const std::uint64_t index_blocks = (map_.bytes - MapRoot::size_for(0)) / sizeof(MapRef);
  return set(
      FileMarks::Span::one(free_map, (number(map_.address) << kMapIndexCountBits) + index_blocks));
}

void ReaderLease::end_reading_wal() noexcept {
  const FileMarks::Span opening = FileMarks::Span::one(FileMarks::Kind::opening, generation_);
  if (std::erase(held_, opening) != 0) marks_->clear(opening);
}

Status ReaderLease::add_large_values(const BlockSet& blocks) {
  if (blocks.empty()) return {};
  std::vector<FileMarks::Span> before = held_;
  std::erase_if(before, [](const auto& span) { return span.kind != FileMarks::Kind::blocks; });
  std::vector<FileMarks::Span> after = before;
  blocks.for_each_run([&](Run run) {
    after.push_back({FileMarks::Kind::blocks, number(run.start), number(run.end())});
  });
  join_into_few(after);
  for (const FileMarks::Span& span : after) DELTALEAF_TRY(set(span));
  for (const FileMarks::Span& span : before) {
    held_.erase(std::ranges::find(held_, span));
    marks_->clear(span);
  }
  return {};
}

}  // namespace deltaleaf::internal

#include "space/block_set.h"

#include <algorithm>
#include <array>

namespace deltaleaf::internal {

void BlockSet::assign(Run run, bool member) {
  for (std::uint64_t block = number(run.start); block < number(run.end());) {
    auto chunk = chunks_.lower_bound(block / kChunkBlocks);
    if (!member) {
      if (chunk == chunks_.end() || chunk->first * kChunkBlocks >= number(run.end())) return;
      block = std::max(block, chunk->first * kChunkBlocks);
    } else if (chunk == chunks_.end() || chunk->first != block / kChunkBlocks) {
      // With its room taken first, a failed allocation leaves no empty chunk behind.
      Spans spans(chunks_.get_allocator());
      spans.reserve(4);
      chunk = chunks_.emplace_hint(chunk, block / kChunkBlocks, std::move(spans));
    }
    const std::uint64_t base = chunk->first * kChunkBlocks;
    const std::uint64_t end = std::min(base + kChunkBlocks, number(run.end()));
    assign(chunk->second,
           {static_cast<std::uint16_t>(block - base), static_cast<std::uint16_t>(end - base)},
           member);
    if (chunk->second.empty()) chunks_.erase(chunk);
    block = end;
  }
}

void BlockSet::assign(Spans& spans, Span span, bool member) {
  // Those that touch the span are replaced by at most two.
  auto first = std::ranges::lower_bound(spans, span.begin, {}, &Span::end);
  auto last = std::ranges::upper_bound(first, spans.end(), span.end, {}, &Span::begin);
  const Span reach = first == last ? span
                                   : Span{std::min(span.begin, first->begin),
                                          std::max(span.end, std::prev(last)->end)};
  std::array<Span, 2> fresh{reach};
  std::ptrdiff_t made = member ? 1 : 0;
  if (!member && reach.begin < span.begin) fresh[made++] = {reach.begin, span.begin};
  if (!member && reach.end > span.end) fresh[made++] = {span.end, reach.end};

  const std::ptrdiff_t replaced = last - first;
  std::uint64_t count = count_;
  for (const Span old : std::span(first, last)) count -= old.end - old.begin;
  for (const Span part : std::span(fresh.begin(), made)) count += part.end - part.begin;
  if (made > replaced) {
    const std::ptrdiff_t index = first - spans.begin();
    // Doubling would waste too much of a small budget.
    if (spans.size() == spans.capacity()) spans.reserve(spans.size() + spans.size() / 4 + 4);
    first = spans.insert(spans.begin() + index, Span{});
  } else {
    first = spans.erase(first, first + (replaced - made));
  }
  std::copy_n(fresh.begin(), made, first);
  count_ = count;
  spans_ += static_cast<std::size_t>(made - replaced);
}

void BlockSet::add(const BlockSet& other) {
  other.for_each_run([this](Run run) { add(run); });
}

void BlockSet::remove(const BlockSet& other) {
  if (!empty()) other.for_each_run([this](Run run) { remove(run); });
}

void BlockSet::intersect(const BlockSet& other) {
  BlockSet outside = *this;
  outside.remove(other);
  remove(outside);
}

void BlockSet::clear() {
  chunks_.clear();
  count_ = spans_ = 0;
}

std::size_t BlockSet::bytes() const {
  constexpr std::size_t kChunkBytes = 128;
  return chunks_.size() * kChunkBytes + spans_ * (sizeof(Span) + 1);
}

Run BlockSet::next_run(Address from, Address enough) const {
  Run run;
  for (auto chunk = chunks_.lower_bound(number(from) / kChunkBlocks); chunk != chunks_.end();
       ++chunk) {
    const std::uint64_t base = chunk->first * kChunkBlocks;
    const std::uint64_t offset = number(from) - std::min(number(from), base);
    const auto span = std::ranges::upper_bound(chunk->second, offset, {}, &Span::end);
    if (span == chunk->second.end()) continue;
    const Address start{base + std::max<std::uint64_t>(span->begin, offset)};
    if (run.empty()) run.start = start;
    if (run.end() != start) break;
    run.blocks = base + span->end - number(run.start);
    if (span->end != kChunkBlocks || run.end() >= enough) break;
  }
  return run;
}

bool BlockSet::covers(Run run) const {
  const Run next = next_run(run.start, run.end());
  return run.empty() || (next.start == run.start && next.blocks >= run.blocks);
}

bool BlockSet::intersects(Run run) const {
  const Run next = next_run(run.start, run.start);
  return !next.empty() && next.start < run.end();
}

Run BlockSet::last_piece() const {
  if (chunks_.empty()) return {Address{0}, 0};
  const auto& [chunk, spans] = *chunks_.rbegin();
  const Span last = spans.back();
  return {Address{chunk * kChunkBlocks + last.begin}, std::uint64_t{last.end} - last.begin};
}

}  // namespace deltaleaf::internal

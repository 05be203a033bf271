#include "commit/recent_writes.h"

#include <algorithm>

#include "format/changes.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kBatchBytes = 4 * kKiB;
// What a check may search while other commits wait.
constexpr std::size_t kBriefBytes = 3 * kBatchBytes;
constexpr std::size_t kBatchOverhead = 128;

bool touches(const Record& change, const RangeSet& reads) {
  const std::optional<std::string_view> end = range_end(change);
  return end ? reads.overlaps(change.key, *end) : reads.contains(change.key);
}

}  // namespace

Sequence RecentWrites::Batch::find_conflict(const RangeSet& reads, Sequence read_at) const {
  DeltaBuffer::Reader reader(keys);
  reader.skip_through(read_at);
  for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
    if (touches(delta.record, reads)) return delta.sequence;
  }
  return Sequence::none;
}

void RecentWrites::open(Sequence last) {
  if (open_.empty()) forgotten_ = std::max(forgotten_, last);
  open_.insert(last);
}

void RecentWrites::close(Sequence last) {
  open_.erase(open_.find(last));
  if (!batches_.empty()) forget_through(open_.empty() ? batches_.back()->last : *open_.begin());
}

void RecentWrites::forget_through(Sequence sequence) {
  forgotten_ = std::max(forgotten_, sequence);
  while (!batches_.empty() && batches_.front()->last <= sequence) {
    bytes_ -= batches_.front()->keys.bytes() + kBatchOverhead;
    batches_.pop_front();
  }
}

void RecentWrites::forget_all(Sequence sequence) {
  forget_through(sequence);
  for (Watch* watch : watches_) watch->outdated = true;
}

void RecentWrites::record(Sequence sequence, std::string_view changes) noexcept {
  Record change;
  for (Watch* watch : watches_) {
    for (ChangeReader reader(changes); watch->conflict == Sequence::none && reader.next(change);) {
      if (touches(change, watch->reads)) watch->conflict = sequence;
    }
  }
  try {
    append(sequence, changes);
  } catch (const std::bad_alloc&) {
    forget_through(sequence);
  }
}

void RecentWrites::append(Sequence sequence, std::string_view changes) {
  if (batches_.empty() || batches_.back()->keys.bytes() >= kBatchBytes) {
    batches_.emplace_back(Shared<Batch>(new (pool_) Batch));
    bytes_ += kBatchOverhead;
  }
  Batch& batch = *batches_.back();
  batch.last = sequence;
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    bytes_ += batch.keys.append(pool_, sequence,
                                range_end(change) ? change : Record{change.key, {}, Kind::remove});
    while (bytes_ > pool_.plan().recent_writes()) forget_through(batches_.front()->last);
    if (batches_.empty()) return;
  }
}

std::optional<Sequence> RecentWrites::check_briefly(const RangeSet& reads, Sequence read_at) const {
  if (read_at < forgotten_) return std::nullopt;
  std::size_t bytes = 0;
  for (auto batch = batches_.rbegin(); batch != batches_.rend() && (*batch)->last > read_at;
       ++batch) {
    if (bytes += (*batch)->keys.bytes(); bytes > kBriefBytes) return std::nullopt;
    if (const Sequence other = (*batch)->find_conflict(reads, read_at); other != Sequence::none)
      return other;
  }
  return Sequence::none;
}

std::optional<std::vector<Shared<RecentWrites::Batch>>> RecentWrites::batches_since(
    Sequence read_at) const {
  if (read_at < forgotten_) return std::nullopt;
  return std::vector(
      std::ranges::partition_point(
          batches_, [&](const Shared<Batch>& batch) { return batch->last <= read_at; }),
      batches_.end());
}

}  // namespace deltaleaf::internal

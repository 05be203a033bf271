#include "tree/delta/sorted_deltas.h"

#include "base/range_set.h"

#include <bit>

namespace deltaleaf::internal {
namespace {

// Empties `items`. It frees the old memory before it takes more, and then takes some to spare.
template <class T>
void make_room(PoolVector<T>& items, std::size_t count) {
  items.clear();
  if (count <= items.capacity()) return;
  release(items);
  items.reserve(count + count / 8);
}

void note_replaced(SortedDeltas& sorted, const char* delta) {
  for_each_large_value(DeltaBuffer::record_at(delta), [&](const LargeValueRef& value) {
    sorted.replaced_large_values.push_back(value.run());
  });
}

}  // namespace

std::size_t DeltaSpan::count_below(std::string_view key) const {
  const auto below = [&](const char* delta) {
    return compare(DeltaBuffer::record_at(delta).key, key) < 0;
  };
  // Most leaves get few of the deltas, so search outward from the front.
  std::size_t reach = 1;
  while (reach < size() && below(deltas_[reach - 1])) reach *= 2;
  const auto near = deltas_.first(std::min(reach, size()));
  return static_cast<std::size_t>(std::ranges::partition_point(near.subspan(reach / 2), below) -
                                  near.begin());
}

DeltaSpan DeltaSpan::take_below(std::string_view key) {
  const std::size_t count = count_below(key);
  const DeltaSpan taken(deltas_.first(count));
  deltas_ = deltas_.subspan(count);
  return taken;
}

SortedDeltas DeltaSorter::sort(const DeltaBuffer& buffer, std::size_t expected, Sequence through,
                               std::size_t enough, const DeltaBuffer& older,
                               const Shorten& shorten) {
  SortedDeltas sorted{.through = through};
  stacked_.clear();
  make_room(deltas_, older.count() + std::min(expected, enough) + 1);
  DeltaBuffer::Reader first(older);
  for (DeltaBuffer::Delta delta; first.peek(delta); first.advance(delta)) {
    deltas_.push_back(first.chunk()->data() + first.offset());
    sorted.has_steps |= delta.record.kind == Kind::steps;
  }
  DeltaBuffer::Reader reader(buffer);
  for (DeltaBuffer::Delta delta; reader.peek(delta) && delta.sequence <= sorted.through;
       reader.advance(delta)) {
    // Where each delta starts shows only once the one before it has come from memory.
    if (reader.offset() == 0) prefetch(reader.chunk()->data(), reader.chunk()->capacity);
    deltas_.push_back(reader.chunk()->data() + reader.offset());
    if (deltas_.size() - older.count() == enough) sorted.through = delta.sequence;
    if (delta.record.kind == Kind::put) continue;
    sorted.has_steps |= delta.record.kind == Kind::steps;
    for_each_large_value(delta.record, [&](const LargeValueRef& value) {
      sorted.large_values.push_back(value.run());
    });
    if (const std::optional<std::string_view> end = range_end(delta.record)) {
      sorted.ranges.push_back({delta.record.key, *end, delta.sequence, Turn{deltas_.size() - 1}});
    }
  }
  if (!sorted.ranges.empty()) drop_removed(sorted);
  if (!deltas_.empty()) keep_newest(sorted, shorten);
  sorted.newest = DeltaSpan(deltas_);
  return sorted;
}

// Takes out the range removals, and the deltas that they have removed.
void DeltaSorter::drop_removed(SortedDeltas& sorted) {
  const std::string past_all(kMaxStoredKeySize + 2, '\xff');
  RangeSet removed;
  auto range = sorted.ranges.rbegin();
  for (std::size_t i = deltas_.size(); i-- > 0;) {
    if (range != sorted.ranges.rend() && range->turn == Turn{i}) {
      removed.add(std::string(range->begin),
                  range->end.empty() ? past_all : std::string(range->end));
      ++range;
    } else if (removed.contains(DeltaBuffer::record_at(deltas_[i]).key)) {
      note_replaced(sorted, deltas_[i]);
    } else {
      continue;
    }
    deltas_[i] = nullptr;
  }
  std::erase(deltas_, nullptr);
}

// Makes each key's newest delta stand for those that it lies on. If it takes over large values,
// those become bare removes, so that dropping them frees nothing.
void DeltaSorter::stack_open_deltas(const Shorten& shorten) {
  const auto delta_at = [&](std::size_t i) -> const char*& {
    return deltas_[item_of(entries_[i])];
  };
  StepStack stack;
  for (std::size_t end = entries_.size(), first = 0; end != 0; end = first) {
    const Record newest = DeltaBuffer::record_at(delta_at(end - 1));
    first = end - 1;
    while (first != 0 && entries_[first - 1] >> 32 == entries_[first] >> 32 &&
           DeltaBuffer::record_at(delta_at(first - 1)).key == newest.key) {
      --first;
    }
    if (end - first == 1 || !is_open(newest)) continue;
    stack.clear();
    while (end - stack.deltas() != first &&
           stack.put_under(DeltaBuffer::record_at(delta_at(end - 1 - stack.deltas())))) {
    }
    const std::optional<std::string> shorter =
        shorten ? shorten(newest.key, stack.steps()) : std::nullopt;
    const Record whole{newest.key, shorter ? *shorter : stack.steps(), Kind::steps};
    delta_at(end - 1) = stacked_.emplace_back(DeltaBuffer::encode_alone(pool_, whole)).data();
    if (!has_large_value(whole)) continue;
    const Record bare{newest.key, {}, Kind::remove};
    const char* gone = stacked_.emplace_back(DeltaBuffer::encode_alone(pool_, bare)).data();
    for (std::size_t i = end - stack.deltas(); i + 1 < end; ++i) delta_at(i) = gone;
  }
}

void DeltaSorter::keep_newest(SortedDeltas& sorted, const Shorten& shorten) {
  const std::size_t count = deltas_.size();
  const auto key_of = [&](std::size_t item) { return DeltaBuffer::record_at(deltas_[item]).key; };
  // A sequential fill so takes no memory for sorting.
  std::size_t ascending = 1;
  while (ascending < count && compare(key_of(ascending - 1), key_of(ascending)) < 0) ++ascending;
  if (ascending == count) return;

  for (PoolVector<SortEntry>* entries : {&entries_, &spare_}) {
    make_room(*entries, count);
    entries->resize(count);
  }
  sort_by_key(entries_, spare_, [&](std::size_t item) {
    constexpr std::size_t kDistance = 12;
    prefetch(deltas_[std::min(item + kDistance, count - 1)], 1);
    return key_of(item);
  });
  if (sorted.has_steps) stack_open_deltas(shorten);
  const auto drop = [&](std::size_t item) { note_replaced(sorted, deltas_[item]); };
  const std::size_t kept = keep_last_of_each_key(entries_, key_of, drop).size();
  std::size_t descents = 0;
  for (std::size_t i = 0; i < kept; ++i) {
    spare_[i] = std::bit_cast<SortEntry>(deltas_[item_of(entries_[i])]);
    descents += std::size_t{i != 0 && item_of(entries_[i]) < item_of(entries_[i - 1])};
  }
  sorted.descending = 2 * descents >= kept;
  deltas_.resize(kept);
  for (std::size_t i = 0; i < kept; ++i) deltas_[i] = std::bit_cast<const char*>(spare_[i]);
}

void DeltaSorter::erase(SortedDeltas& sorted, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) note_replaced(sorted, deltas_[i]);
  deltas_.erase(deltas_.begin() + static_cast<std::ptrdiff_t>(begin),
                deltas_.begin() + static_cast<std::ptrdiff_t>(end));
  sorted.newest = DeltaSpan(deltas_);
}

void DeltaSorter::trim() {
  release(stacked_);
  if (deltas_.capacity() * sizeof(SortEntry) <= pool_.plan().sort_array) return;
  release(deltas_);
  release(entries_);
  release(spare_);
}

}  // namespace deltaleaf::internal

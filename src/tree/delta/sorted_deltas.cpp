#include "tree/delta/sorted_deltas.h"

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
                               std::size_t enough, const DeltaBuffer& older) {
  SortedDeltas sorted{.through = through};
  make_room(deltas_, older.count() + std::min(expected, enough) + 1);
  DeltaBuffer::Reader first(older);
  for (DeltaBuffer::Delta delta; first.peek(delta); first.advance(delta)) {
    deltas_.push_back(first.chunk()->data() + first.offset());
  }
  DeltaBuffer::Reader reader(buffer);
  for (DeltaBuffer::Delta delta; reader.peek(delta) && delta.sequence <= sorted.through;
       reader.advance(delta)) {
    deltas_.push_back(reader.chunk()->data() + reader.offset());
    if (deltas_.size() - older.count() == enough) sorted.through = delta.sequence;
    if (delta.record.kind == Kind::put_large) {
      sorted.large_values.push_back(LargeValueRef::decode(delta.record.value).run());
    }
  }
  if (!deltas_.empty()) keep_newest(sorted);
  sorted.newest = DeltaSpan(deltas_);
  return sorted;
}

void DeltaSorter::keep_newest(SortedDeltas& sorted) {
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
  sort_by_key(entries_, spare_, key_of);
  const std::size_t kept =
      keep_last_of_each_key(entries_, key_of, [&](std::size_t item) {
        if (const Record old = DeltaBuffer::record_at(deltas_[item]); old.kind == Kind::put_large) {
          sorted.replaced_large_values.push_back(LargeValueRef::decode(old.value).run());
        }
      }).size();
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
  for (std::size_t i = begin; i < end; ++i) {
    if (const Record delta = sorted.newest[i]; delta.kind == Kind::put_large) {
      sorted.replaced_large_values.push_back(LargeValueRef::decode(delta.value).run());
    }
  }
  deltas_.erase(deltas_.begin() + static_cast<std::ptrdiff_t>(begin),
                deltas_.begin() + static_cast<std::ptrdiff_t>(end));
  sorted.newest = DeltaSpan(deltas_);
}

void DeltaSorter::trim() {
  if (deltas_.capacity() * sizeof(SortEntry) <= pool_.plan().sort_array) return;
  release(deltas_);
  release(entries_);
  release(spare_);
}

}  // namespace deltaleaf::internal

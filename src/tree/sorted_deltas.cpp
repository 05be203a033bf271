#include "tree/sorted_deltas.h"

#include <bit>

namespace deltaleaf::internal {
namespace {

// Empties `items`. It frees the old memory before it takes more, and then takes some to spare.
template <class T>
void make_room(PoolVector<T>& items, std::size_t count) {
  items.clear();
  if (count <= items.capacity()) return;
  items = PoolVector<T>(items.get_allocator());
  items.reserve(count + count / 8);
}

}  // namespace

DeltaSpan DeltaSpan::take_below(std::string_view key) {
  const auto below = [&](const char* delta) {
    return compare(DeltaBuffer::record_at(delta).key, key) < 0;
  };
  // Most leaves get few of the deltas, so search outward from the front.
  std::size_t reach = 1;
  while (reach < size() && below(deltas_[reach - 1])) reach *= 2;
  const auto near = deltas_.first(std::min(reach, size()));
  const auto count = static_cast<std::size_t>(
      std::ranges::partition_point(near.subspan(reach / 2), below) - near.begin());
  const DeltaSpan taken(deltas_.first(count));
  deltas_ = deltas_.subspan(count);
  return taken;
}

SortedDeltas DeltaSorter::sort(const DeltaBuffer& buffer, std::size_t expected, Sequence horizon,
                               std::size_t enough) {
  SortedDeltas sorted{.through = horizon};
  make_room(deltas_, std::min(expected, enough) + 1);
  DeltaBuffer::Reader reader(buffer);
  for (DeltaBuffer::Delta delta; reader.peek(delta) && delta.sequence <= sorted.through;
       reader.advance(delta)) {
    deltas_.push_back(reader.chunk()->data() + reader.offset());
    if (deltas_.size() == enough) sorted.through = delta.sequence;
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

  sorted.descending = compare(key_of(count - 1), key_of(0)) < 0;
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
  for (std::size_t i = 0; i < kept; ++i) {
    spare_[i] = std::bit_cast<SortEntry>(deltas_[item_of(entries_[i])]);
  }
  deltas_.resize(kept);
  for (std::size_t i = 0; i < kept; ++i) deltas_[i] = std::bit_cast<const char*>(spare_[i]);
}

void DeltaSorter::trim() {
  constexpr std::size_t kKeptShare = 96;
  if (deltas_.capacity() * sizeof(SortEntry) <= pool_.capacity() / kKeptShare) return;
  deltas_ = PoolVector<const char*>(pool_);
  entries_ = PoolVector<SortEntry>(pool_);
  spare_ = PoolVector<SortEntry>(pool_);
}

}  // namespace deltaleaf::internal

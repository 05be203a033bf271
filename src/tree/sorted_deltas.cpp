#include "tree/sorted_deltas.h"

#include "base/key_sort.h"

namespace deltaleaf::internal {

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

SortedDeltas sort_deltas(Pool& pool, const DeltaBuffer& buffer, std::size_t expected,
                         Sequence horizon, std::size_t enough) {
  SortedDeltas sorted{.newest = PoolVector<const char*>(pool), .through = horizon};
  PoolVector<const char*>& deltas = sorted.newest;
  deltas.reserve(std::min(expected, enough) + 1);
  DeltaBuffer::Reader reader(buffer);
  for (DeltaBuffer::Delta delta; reader.peek(delta) && delta.sequence <= sorted.through;
       reader.advance(delta)) {
    deltas.push_back(reader.chunk()->data() + reader.offset());
    if (deltas.size() == enough) sorted.through = delta.sequence;
    if (delta.record.kind == Kind::put_large) {
      sorted.large_values.push_back(LargeValueRef::decode(delta.record.value).run());
    }
  }
  if (deltas.empty()) return sorted;

  const auto key_of = [&](std::size_t item) { return DeltaBuffer::record_at(deltas[item]).key; };
  sorted.descending = compare(key_of(deltas.size() - 1), key_of(0)) < 0;
  // Two allocations, as one of twice the size would fit the pool's holes less often.
  const Buffer entry_memory(pool, deltas.size() * sizeof(SortEntry));
  const Buffer spare_memory(pool, deltas.size() * sizeof(SortEntry));
  const std::span entries(reinterpret_cast<SortEntry*>(entry_memory.data()), deltas.size());
  sort_by_key(entries, {reinterpret_cast<SortEntry*>(spare_memory.data()), deltas.size()}, key_of);

  char* kept = spare_memory.data();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const char* delta = deltas[item_of(entries[i])];
    const bool replaced =
        i + 1 < entries.size() && entries[i] >> 32 == entries[i + 1] >> 32 &&
        compare(key_of(item_of(entries[i])), key_of(item_of(entries[i + 1]))) == 0;
    if (!replaced) {
      kept = store(kept, delta);
    } else if (const Record old = DeltaBuffer::record_at(delta); old.kind == Kind::put_large) {
      sorted.replaced_large_values.push_back(LargeValueRef::decode(old.value).run());
    }
  }
  const auto bytes = static_cast<std::size_t>(kept - spare_memory.data());
  deltas.resize(bytes / sizeof(const char*));
  std::memcpy(static_cast<void*>(deltas.data()), spare_memory.data(), bytes);
  return sorted;
}

}  // namespace deltaleaf::internal

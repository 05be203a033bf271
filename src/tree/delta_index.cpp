#include "tree/delta_index.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// A binary search whose steps the CPU need not predict.
template <class T, class Precedes>
std::size_t count_preceding(const T* items, std::size_t size, Precedes precedes) {
  std::size_t first = 0;
  for (; size > 1; size -= size / 2) first += precedes(items[first + size / 2 - 1]) ? size / 2 : 0;
  return first + (size == 1 && precedes(items[first]) ? 1 : 0);
}

}  // namespace

std::optional<Record> DeltaIndex::find(std::string_view key, Sequence sequence) {
  const std::lock_guard lock(latch_);
  catch_up();
  if (blocks_.empty()) return std::nullopt;
  Place place = lower_bound(key);
  if (at_end(place) || slot_at(place).head != head_of(key) ||
      delta_of(slot_at(place)).record.key != key) {
    return std::nullopt;
  }
  return visible_version(place, sequence);
}

void DeltaIndex::catch_up() {
  for (DeltaBuffer::Delta delta; unindexed_.peek(delta); unindexed_.advance(delta)) {
    if (chunks_.empty() || chunks_.back() != unindexed_.chunk()) {
      chunks_.push_back(unindexed_.chunk());
    }
    insert(delta.record.key,
           static_cast<std::uint32_t>((chunks_.size() - 1) << kOffsetBits | unindexed_.offset()));
  }
}

void DeltaIndex::insert(std::string_view key, std::uint32_t location) {
  const Slot slot{head_of(key), location};
  if (blocks_.empty()) blocks_.push_back({slot, 0, std::unique_ptr<Block>(new (pool_) Block)});
  Place place = blocks_[0].size == 0 ? Place{0, 0} : lower_bound(key);
  if (BlockEntry& full = blocks_[place.block]; full.size == kBlockEntries) {
    // Ascending keys leave full blocks behind.
    const std::uint32_t kept = place.slot == kBlockEntries ? kBlockEntries - 1 : kBlockEntries / 2;
    BlockEntry upper{full.last, full.size - kept, std::unique_ptr<Block>(new (pool_) Block)};
    std::copy_n(&full.block->slots[kept], upper.size, upper.block->slots.begin());
    full.size = kept;
    full.last = full.block->slots[kept - 1];
    blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(place.block) + 1,
                   std::move(upper));
    if (place.slot >= kept) place = {place.block + 1, place.slot - kept};
  }
  BlockEntry& entry = blocks_[place.block];
  Slot* slots = entry.block->slots.data();
  std::copy_backward(slots + place.slot, slots + entry.size, slots + entry.size + 1);
  slots[place.slot] = slot;
  entry.last = slots[entry.size++];
}

template <class Precedes>
DeltaIndex::Place DeltaIndex::partition(Precedes precedes) const {
  const std::size_t block = count_preceding(blocks_.data(), blocks_.size() - 1,
                                            [&](const BlockEntry& e) { return precedes(e.last); });
  const BlockEntry& entry = blocks_[block];
  return {block, count_preceding(entry.block->slots.data(), entry.size, precedes)};
}

DeltaIndex::Place DeltaIndex::lower_bound(std::string_view key) const {
  const std::uint32_t head = head_of(key);
  const Place place = partition([&](Slot slot) { return slot.head < head; });
  const auto precedes = [&](Slot slot) {
    return slot.head != head ? slot.head < head : compare(delta_of(slot).record.key, key) < 0;
  };
  return at_end(place) || !precedes(slot_at(place)) ? place : partition(precedes);
}

bool DeltaIndex::same_key(Slot a, Slot b) const {
  return a.head == b.head && delta_of(a).record.key == delta_of(b).record.key;
}

DeltaIndex::Place DeltaIndex::next(Place place) const {
  ++place.slot;
  return at_end(place) && place.block + 1 < blocks_.size() ? Place{place.block + 1, 0} : place;
}

DeltaIndex::Place DeltaIndex::next_key(Place place) const {
  const Slot current = slot_at(place);
  place = next(place);
  if (at_end(place) || !same_key(slot_at(place), current)) return place;
  // A hot key may have thousands of versions.
  return partition([&](Slot slot) {
    return slot.head != current.head
               ? slot.head < current.head
               : compare(delta_of(slot).record.key, delta_of(current).record.key) <= 0;
  });
}

bool DeltaIndex::step_to_previous_key(Place& place) const {
  if (place.slot == 0) {
    if (place.block == 0) return false;
    --place.block;
    place.slot = blocks_[place.block].size;
  }
  --place.slot;
  if (place.slot == 0 || same_key(slot_at({place.block, place.slot - 1}), slot_at(place))) {
    place = lower_bound(delta_of(slot_at(place)).record.key);
  }
  return true;
}

std::optional<Record> DeltaIndex::visible_version(Place& place, Sequence sequence) const {
  while (true) {
    const DeltaBuffer::Delta delta = delta_of(slot_at(place));
    if (delta.sequence <= sequence) return delta.record;
    const Place older = next(place);
    if (at_end(older) || !same_key(slot_at(older), slot_at(place))) return std::nullopt;
    place = older;
  }
}

}  // namespace deltaleaf::internal

#include "tree/delta/delta_index.h"

#include <algorithm>
#include <vector>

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

inline std::optional<DeltaIndex::Place> DeltaIndex::place_of(std::string_view key,
                                                             Sequence sequence) const {
  if (blocks_.empty()) return std::nullopt;
  Place place = lower_bound(key);
  if (at_end(place) || slot_at(place).head != head_of(key) || key_of(slot_at(place)) != key) {
    return std::nullopt;
  }
  return visible_version(place, sequence).sequence <= sequence ? std::optional(place)
                                                               : std::nullopt;
}

std::optional<Record> DeltaIndex::find(std::string_view key, Sequence sequence) {
  const std::lock_guard lock(latch_);
  catch_up();
  const std::optional<Place> place = place_of(key, sequence);
  if (!ranges_.empty()) [[unlikely]] {
    const PendingRange* range = newest_range_over(ranges_, key, sequence);
    if (range != nullptr && (!place || range->turn > turn_of(slot_at(*place)))) {
      return Record{key, {}, Kind::remove};
    }
  }
  return place ? std::optional(DeltaBuffer::record_at(bytes_of(slot_at(*place)))) : std::nullopt;
}

void DeltaIndex::gather(std::string_view key, Sequence sequence, StepStack& stack) {
  const std::lock_guard lock(latch_);
  catch_up();
  const PendingRange* range = newest_range_over(ranges_, key, sequence);
  if (const std::optional<Place> newest = place_of(key, sequence)) {
    const auto known = folded_.find(key);
    const Folded* folded =
        known != folded_.end() && known->second.sequence <= sequence ? &known->second : nullptr;
    for (Place place = *newest; !at_end(place) && same_key(slot_at(place), slot_at(*newest));
         place = next(place)) {
      if (range != nullptr && range->turn > turn_of(slot_at(place))) break;
      const DeltaBuffer::Delta delta = delta_of(slot_at(place));
      const bool is_folded = folded != nullptr && delta.sequence <= folded->sequence;
      if (!stack.put_under(is_folded ? Record{key, view_of(folded->steps.span()), Kind::steps}
                                     : delta.record)) {
        return;
      }
    }
  }
  if (range != nullptr) stack.put_under({key, {}, Kind::remove});
}

void DeltaIndex::remember(std::string_view key, Sequence sequence, std::string_view steps) {
  Folded folded{sequence, Buffer(pool_, steps.size())};
  copy_bytes(folded.steps.data(), steps);
  const std::lock_guard lock(latch_);
  catch_up();
  const std::optional<Place> place = place_of(key, sequence);
  if (!place) return;
  Folded& known = folded_.try_emplace(key_of(slot_at(*place))).first->second;
  if (known.sequence <= sequence) known = std::move(folded);
}

std::optional<RemovedRuns::Run> DeltaIndex::next_removed_run(std::string_view key, bool upward,
                                                             Sequence sequence) {
  if (!has_removed_runs_.load(std::memory_order_relaxed)) return std::nullopt;
  const std::lock_guard lock(latch_);
  catch_up();
  return removed_.next(key, upward, sequence);
}

void DeltaIndex::note_empty(std::string_view begin, std::optional<std::string_view> end,
                            Sequence sequence, std::size_t effort) {
  const std::lock_guard lock(latch_);
  catch_up();
  if (blocks_.empty()) return;
  const Place first = lower_bound(begin);
  Place last = end ? lower_bound(*end) : Place{blocks_.size() - 1, blocks_.back().size};
  if (at_end(first) || !step_back(last)) return;
  const RemovedRuns::Run run{bytes_of(slot_at(first)), bytes_of(slot_at(last)), sequence};
  if (run.first_key() >= run.last_key()) return;

  // Puts that are indexed later will split the run. Those that are indexed already must do so now.
  std::vector<std::string_view> put_since;
  const auto newer = std::ranges::upper_bound(chunks_, sequence, {}, &DeltaBuffer::Chunk::base);
  DeltaBuffer::Reader reader(buffer_, newer == chunks_.begin() ? nullptr : *std::prev(newer));
  if (newest_put_ > sequence) {
    reader.skip_through(sequence);
    for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
      if (effort-- == 0) return;
      const std::string_view key = delta.record.key;
      if (delta.record.kind != Kind::remove && run.first_key() <= key && key <= run.last_key()) {
        put_since.push_back(key);
      }
    }
  }
  try {
    if (!removed_.add(run)) return;
    for (const std::string_view key : put_since) split_removed_run(key);
  } catch (...) {
    removed_.clear();
    throw;
  }
  has_removed_runs_.store(true, std::memory_order_relaxed);
}

void DeltaIndex::split_removed_run(std::string_view key) {
  if (!removed_.contains(key)) return;
  // Runs may take as much memory as the index does. Past that, readers find them anew.
  if (removed_.size() > 2 * blocks_.size()) {
    removed_.split(key, nullptr, nullptr);
    return;
  }
  Place before = lower_bound(key);
  const Place after = key_of(slot_at(before)) == key ? next_key(before) : before;
  removed_.split(key, step_back(before) ? bytes_of(slot_at(before)) : nullptr,
                 at_end(after) ? nullptr : bytes_of(slot_at(after)));
}

DeltaIndex::Slot DeltaIndex::slot_for(const DeltaBuffer::Reader& reader,
                                      const DeltaBuffer::Delta& delta) {
  if (chunks_.empty() || chunks_.back() != reader.chunk()) chunks_.push_back(reader.chunk());
  if (delta.record.kind != Kind::remove) newest_put_ = delta.sequence;
  return {head_of(delta.record.key), static_cast<std::uint32_t>(chunks_.size() - 1),
          static_cast<std::uint16_t>(reader.offset())};
}

void DeltaIndex::catch_up() {
  if (blocks_.empty() && unindexed_.chunk() == nullptr && is_worth_sorting()) [[unlikely]] {
    sort_all();
  }
  for (DeltaBuffer::Delta delta; unindexed_.peek(delta); unindexed_.advance(delta)) {
    const Slot slot = slot_for(unindexed_, delta);
    if (note_if_range(delta, slot)) continue;
    if (removed_.size() != 0 && delta.record.kind != Kind::remove)
      split_removed_run(delta.record.key);
    insert(delta.record.key, slot);
  }
}

bool DeltaIndex::note_if_range(const DeltaBuffer::Delta& delta, Slot slot) {
  const std::optional<std::string_view> end = range_end(delta.record);
  if (end) ranges_.push_back({delta.record.key, *end, delta.sequence, turn_of(slot)});
  return end.has_value();
}

// A store that cannot flush, as when it is read-only, may have one segment of any size. Inserting
// into that one by one would take time that grows with the square of its size.
bool DeltaIndex::is_worth_sorting() const {
  constexpr std::size_t kChunksWorthSorting = 4096;
  DeltaBuffer::Reader reader(buffer_);
  if (DeltaBuffer::Delta first; !reader.peek(first)) return false;
  std::size_t chunks = 0;
  for (const DeltaBuffer::Chunk* chunk = reader.chunk(); chunk != nullptr; chunk = chunk->next) {
    if (++chunks == kChunksWorthSorting) return true;
  }
  return false;
}

void DeltaIndex::sort_all() {
  chunks_.clear();
  ranges_.clear();
  DeltaBuffer::Reader reader(buffer_);
  PoolVector<Slot> slots(pool_);
  for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
    if (const Slot slot = slot_for(reader, delta); !note_if_range(delta, slot))
      slots.push_back(slot);
  }
  std::ranges::sort(slots, [&](Slot a, Slot b) {
    if (a.head != b.head) return a.head < b.head;
    if (const int order = compare(key_of(a), key_of(b)); order != 0) return order < 0;
    return a.chunk != b.chunk ? a.chunk > b.chunk : a.offset > b.offset;
  });
  PoolVector<BlockEntry> blocks(pool_);
  for (std::size_t first = 0; first < slots.size(); first += kBlockEntries) {
    const std::size_t size = std::min(kBlockEntries, slots.size() - first);
    blocks.push_back({slots[first + size - 1], static_cast<std::uint16_t>(size),
                      std::unique_ptr<Block>(new (pool_) Block)});
    std::copy_n(&slots[first], size, blocks.back().block->slots.begin());
  }
  blocks_ = std::move(blocks);
  unindexed_ = reader;
}

void DeltaIndex::insert(std::string_view key, Slot slot) {
  if (blocks_.empty()) blocks_.push_back({slot, 0, std::unique_ptr<Block>(new (pool_) Block)});
  Place place = blocks_[0].size == 0 ? Place{0, 0} : lower_bound(key);
  if (blocks_[place.block].size == kBlockEntries) {
    // Ascending keys leave full blocks behind.
    const std::uint16_t kept = place.slot == kBlockEntries ? kBlockEntries - 1 : kBlockEntries / 2;
    const auto upper =
        blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(place.block) + 1,
                       {blocks_[place.block].last, static_cast<std::uint16_t>(kBlockEntries - kept),
                        std::unique_ptr<Block>(new (pool_) Block)});
    BlockEntry& full = blocks_[place.block];
    std::copy_n(&full.block->slots[kept], upper->size, upper->block->slots.begin());
    full.size = kept;
    full.last = full.block->slots[kept - 1];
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
    return slot.head != head ? slot.head < head : compare(key_of(slot), key) < 0;
  };
  return at_end(place) || !precedes(slot_at(place)) ? place : partition(precedes);
}

bool DeltaIndex::same_key(Slot a, Slot b) const {
  return a.head == b.head && key_of(a) == key_of(b);
}

DeltaIndex::Place DeltaIndex::next(Place place) const {
  ++place.slot;
  return at_end(place) && place.block + 1 < blocks_.size() ? Place{place.block + 1, 0} : place;
}

DeltaIndex::Place DeltaIndex::next_key(Place place) const {
  const Slot current = slot_at(place);
  for (int versions = 0; versions < 2; ++versions) {
    place = next(place);
    if (at_end(place) || !same_key(slot_at(place), current)) return place;
  }
  // A hot key may have thousands of versions.
  return partition([&](Slot slot) {
    return slot.head != current.head ? slot.head < current.head
                                     : compare(key_of(slot), key_of(current)) <= 0;
  });
}

bool DeltaIndex::step_back(Place& place) const {
  if (place.slot == 0) {
    if (place.block == 0) return false;
    --place.block;
    place.slot = blocks_[place.block].size;
  }
  --place.slot;
  return true;
}

bool DeltaIndex::step_to_previous_key(Place& place) const {
  if (!step_back(place)) return false;
  const Slot oldest = slot_at(place);
  // Most keys have one version, or a put and its remove.
  for (int versions = 0; versions < 2; ++versions) {
    Place newer = place;
    if (!step_back(newer) || !same_key(slot_at(newer), oldest)) return true;
    place = newer;
  }
  place = lower_bound(key_of(oldest));
  return true;
}

DeltaBuffer::Delta DeltaIndex::visible_version(Place& place, Sequence sequence) const {
  const Slot newest = slot_at(place);
  const DeltaBuffer::Delta delta = delta_of(newest);
  if (delta.sequence <= sequence) return delta;
  if (const Place older = next(place); at_end(older) || !same_key(slot_at(older), newest))
    return delta;
  const Place found = partition([&](Slot slot) {
    if (slot.head != newest.head) return slot.head < newest.head;
    const DeltaBuffer::Delta other = delta_of(slot);
    const int order = compare(other.record.key, delta.record.key);
    return order != 0 ? order < 0 : other.sequence > sequence;
  });
  if (at_end(found) || !same_key(slot_at(found), newest)) return delta;
  place = found;
  return delta_of(slot_at(place));
}

}  // namespace deltaleaf::internal

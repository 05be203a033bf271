#include "flash/erase_units.h"

#include <cassert>

namespace deltaleaf::emu {

EraseUnits::EraseUnits(std::uint64_t count, std::uint64_t unit_size)
    : count_(count), unit_size_(unit_size) {}

void EraseUnits::add(BlockMap& map, SlotId id, std::uint32_t cost) {
  if (host_.filled >= unit_size_) {
    while (!has_free_unit()) collect(map);
    move_to_free_unit(host_);
  }
  map[id].cost = cost;
  live_bytes_ += cost;
  append(map, host_, id);
}

std::uint32_t EraseUnits::remove(BlockMap& map, SlotId id) {
  const Slot slot = std::exchange(map[id], {});
  if (slot.cost == 0) return 0;
  Unit& unit = units_[slot.unit];
  (slot.newer == kNoSlot ? unit.newest : map[slot.newer].older) = slot.older;
  if (slot.older != kNoSlot) map[slot.older].newer = slot.newer;
  if (auto entry = full_.extract({unit.live_bytes, slot.unit})) {
    entry.value().first -= slot.cost;
    full_.insert(std::move(entry));
  }
  unit.live_bytes -= slot.cost;
  live_bytes_ -= slot.cost;
  return slot.cost;
}

void EraseUnits::append(BlockMap& map, Writer& writer, SlotId id) {
  Slot& slot = map[id];
  Unit& unit = units_[writer.unit];
  slot = {.cost = slot.cost, .unit = writer.unit, .older = std::exchange(unit.newest, id)};
  if (slot.older != kNoSlot) map[slot.older].newer = id;
  unit.live_bytes += slot.cost;
  writer.filled += slot.cost;
  bytes_written_ += slot.cost;
}

void EraseUnits::move_to_free_unit(Writer& writer) {
  assert(has_free_unit());
  full_.emplace(units_[writer.unit].live_bytes, writer.unit);
  writer.filled -= unit_size_;
  if (erased_.empty()) {
    writer.unit = static_cast<std::uint32_t>(units_.size());
    units_.emplace_back();
  } else {
    writer.unit = erased_.back();
    erased_.pop_back();
  }
}

void EraseUnits::collect(BlockMap& map) {
  const std::uint32_t number = full_.extract(full_.begin()).value().second;
  const Unit victim = std::exchange(units_[number], {});
  // So the copies fill the collector's unit once at most, and the victim can follow it.
  assert(victim.live_bytes < unit_size_);
  erased_.push_back(number);
  ++erases_;
  for (SlotId id = victim.newest; id != kNoSlot;) {
    const SlotId next = map[id].older;
    append(map, collector_, id);
    if (collector_.filled >= unit_size_) move_to_free_unit(collector_);
    id = next;
  }
}

}  // namespace deltaleaf::emu

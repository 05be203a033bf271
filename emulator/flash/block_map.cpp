#include "flash/block_map.h"

#include <algorithm>

namespace deltaleaf::emu {

std::uint32_t BlockMap::cost_of(std::uint64_t block) const {
  const auto found = index_.find(block / kGroupBlocks);
  return found == index_.end() ? 0 : groups_[found->second][block % kGroupBlocks].cost;
}

SlotId BlockMap::slot_of(std::uint64_t block) {
  const auto [entry, added] = index_.try_emplace(block / kGroupBlocks);
  if (added && unused_groups_.empty()) {
    entry->second = static_cast<std::uint32_t>(groups_.size());
    groups_.emplace_back();
  } else if (added) {
    entry->second = unused_groups_.back();
    unused_groups_.pop_back();
  }
  return entry->second * kGroupBlocks + static_cast<std::uint32_t>(block % kGroupBlocks);
}

std::optional<std::uint64_t> BlockMap::next_mapped(std::uint64_t block) const {
  const auto found = index_.lower_bound(block / kGroupBlocks);
  if (found == index_.end()) return std::nullopt;
  return std::max(block, found->first * kGroupBlocks);
}

void BlockMap::drop_group_if_empty(std::uint64_t block) {
  const auto found = index_.find(block / kGroupBlocks);
  if (found == index_.end() || std::ranges::any_of(groups_[found->second], &Slot::cost)) return;
  unused_groups_.push_back(found->second);
  index_.erase(found);
}

}  // namespace deltaleaf::emu

#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace deltaleaf::emu {

/// Names a Slot for as long as its group is in the map.
using SlotId = std::uint32_t;
inline constexpr SlotId kNoSlot = UINT32_MAX;

/// Where one block lies on the flash. The slots of an erase unit form a list, newest first.
struct Slot {
  /// 0 if the block is not on the flash.
  std::uint32_t cost = 0;
  std::uint32_t unit = 0;
  SlotId newer = kNoSlot;
  SlotId older = kNoSlot;
};

/// The slots of sparse block numbers. They come in aligned groups, with consecutive ids in each.
class BlockMap {
 public:
  /// No mapping unit is larger, so none lies in two groups.
  static constexpr std::uint32_t kGroupBlocks = 64;

  Slot& operator[](SlotId id) { return groups_[id / kGroupBlocks][id % kGroupBlocks]; }

  [[nodiscard]] std::uint32_t cost_of(std::uint64_t block) const;
  /// Adds the block's group if it is missing.
  SlotId slot_of(std::uint64_t block);
  /// The first block from `block` on whose group is in the map.
  [[nodiscard]] std::optional<std::uint64_t> next_mapped(std::uint64_t block) const;
  /// Forgets the block's group if none of it is on the flash.
  void drop_group_if_empty(std::uint64_t block);

 private:
  /// From block / kGroupBlocks to an index of `groups_`.
  std::map<std::uint64_t, std::uint32_t> index_;
  std::deque<std::array<Slot, kGroupBlocks>> groups_;
  std::vector<std::uint32_t> unused_groups_;
};

}  // namespace deltaleaf::emu

#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "flash/block_map.h"

namespace deltaleaf::emu {

/// Packs blocks into erase units, and collects the emptiest unit when it needs a free one.
/// The host and the collector each fill a unit of their own, which keeps old data apart from new.
class EraseUnits {
 public:
  /// The two open units, and one unit of garbage, without which a collection could gain nothing.
  static constexpr std::uint32_t kAlwaysSpare = 3;

  EraseUnits(std::uint64_t count, std::uint64_t unit_size);

  /// Writes a block that is not on the flash. With it, the live bytes must leave kAlwaysSpare.
  void add(BlockMap& map, SlotId id, std::uint32_t cost);
  /// Turns a block into garbage, and returns its cost: 0 if it was not on the flash.
  std::uint32_t remove(BlockMap& map, SlotId id);

  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] std::uint64_t bytes_written() const { return bytes_written_; }
  [[nodiscard]] std::uint64_t erases() const { return erases_; }

 private:
  struct Unit {
    std::uint64_t live_bytes = 0;
    SlotId newest = kNoSlot;
  };
  /// A unit that is being filled. Its last block may run over into the writer's next unit, so no
  /// flash is lost to padding. That block belongs to the unit in which it starts.
  struct Writer {
    std::uint32_t unit = 0;
    std::uint64_t filled = 0;
  };

  void append(BlockMap& map, Writer& writer, SlotId id);
  void move_to_free_unit(Writer& writer);
  void collect(BlockMap& map);
  [[nodiscard]] bool has_free_unit() const { return !erased_.empty() || units_.size() < count_; }

  std::uint64_t count_;
  std::uint64_t unit_size_;
  /// Only those used so far, so that a large flash costs no memory until it is written.
  std::vector<Unit> units_{2};
  Writer host_{.unit = 0};
  Writer collector_{.unit = 1};
  /// The live bytes and the number of each unit that is neither open nor erased.
  std::set<std::pair<std::uint64_t, std::uint32_t>> full_;
  std::vector<std::uint32_t> erased_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t bytes_written_ = 0;
  std::uint64_t erases_ = 0;
};

}  // namespace deltaleaf::emu

#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/latch.h"
#include "base/pool.h"
#include "tree/delta_buffer.h"

namespace deltaleaf::internal {

/// Sorts a DeltaBuffer for readers. They build it and keep it up themselves, so that writes pay
/// neither time nor memory for it while nobody reads.
class DeltaIndex : public Pooled {
 public:
  DeltaIndex(Pool& pool, const DeltaBuffer& buffer)
      : pool_(pool), unindexed_(buffer), chunks_(pool), blocks_(pool) {}

  /// The newest delta for `key`, up to `sequence`. It points into the buffer.
  std::optional<Record> find(std::string_view key, Sequence sequence);

  /// Gives `visit` each key's newest delta up to `sequence`, until it returns false: upward from
  /// `key`, or downward from below it.
  template <class Visit>
  void scan(std::string_view key, bool upward, Sequence sequence, Visit visit) {
    const std::lock_guard lock(latch_);
    catch_up();
    if (blocks_.empty()) return;
    Place place = lower_bound(key);
    while (upward ? !at_end(place) : step_to_previous_key(place)) {
      Place version = place;
      const std::optional<Record> delta = visible_version(version, sequence);
      if (delta && !visit(*delta)) return;
      if (upward) place = next_key(version);
    }
  }

 private:
  static constexpr int kOffsetBits = 14;
  static_assert(DeltaBuffer::kMaxChunkSize == 1 << kOffsetBits);
  static constexpr std::size_t kBlockEntries = 62;

  // Entries are in key order, and a key's versions newest first.
  struct Slot {
    std::uint32_t head;
    /// A chunk's number and an offset in it.
    std::uint32_t location;
  };
  struct Block : Pooled {
    std::array<Slot, kBlockEntries> slots;
  };
  struct BlockEntry {
    Slot last;
    std::uint32_t size;
    std::unique_ptr<Block> block;
  };
  /// Past the last entry, `slot` is the last block's size.
  struct Place {
    std::size_t block;
    std::size_t slot;
  };

  void catch_up();
  void insert(std::string_view key, std::uint32_t location);
  template <class Precedes>
  [[nodiscard]] Place partition(Precedes precedes) const;
  [[nodiscard]] Place lower_bound(std::string_view key) const;

  [[nodiscard]] DeltaBuffer::Delta delta_of(Slot slot) const {
    return DeltaBuffer::decode(*chunks_[slot.location >> kOffsetBits],
                               slot.location & ((1U << kOffsetBits) - 1));
  }
  [[nodiscard]] Slot slot_at(Place place) const {
    return blocks_[place.block].block->slots[place.slot];
  }
  [[nodiscard]] bool at_end(Place place) const { return place.slot == blocks_[place.block].size; }
  [[nodiscard]] bool same_key(Slot a, Slot b) const;
  [[nodiscard]] Place next(Place place) const;
  [[nodiscard]] Place next_key(Place place) const;
  /// Moves to the newest version of the key before. False at the start.
  bool step_to_previous_key(Place& place) const;
  /// Starts at a key's newest version, and stays on that key.
  std::optional<Record> visible_version(Place& place, Sequence sequence) const;

  Pool& pool_;
  Latch latch_;
  DeltaBuffer::Reader unindexed_;
  PoolVector<const DeltaBuffer::Chunk*> chunks_;
  PoolVector<BlockEntry> blocks_;
};

}  // namespace deltaleaf::internal

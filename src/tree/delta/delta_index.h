#pragma once

#include <array>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/latch.h"
#include "memory/pool.h"
#include "tree/delta/delta_buffer.h"
#include "tree/delta/pending_range.h"
#include "tree/delta/removed_runs.h"

namespace deltaleaf::internal {

/// Sorts a DeltaBuffer for readers. They build it and keep it up themselves, so that writes pay
/// neither time nor memory for it while nobody reads.
class DeltaIndex : public Pooled {
 public:
  DeltaIndex(Pool& pool, const DeltaBuffer& buffer)
      : pool_(pool),
        buffer_(buffer),
        unindexed_(buffer),
        chunks_(pool),
        blocks_(pool),
        ranges_(pool),
        folded_(pool),
        removed_(pool) {}

  /// The newest delta for `key`, up to `sequence`. It points into the buffer. Here and below, a key
  /// in a removed range has a remove.
  std::optional<Record> find(std::string_view key, Sequence sequence);

  /// Puts that delta on the stack, and those that it lies on.
  void gather(std::string_view key, Sequence sequence, StepStack& stack);

  /// Lets gather() stop at `steps`, which are closed, and all that the key came to at `sequence`.
  void remember(std::string_view key, Sequence sequence, std::string_view steps);

  /// Calls visit(range) for each range removal up to `sequence`, oldest first.
  template <class Visit>
  void for_each_range(Sequence sequence, Visit visit) {
    const std::lock_guard lock(latch_);
    catch_up();
    for (const PendingRange& range : ranges_) {
      if (range.sequence <= sequence) visit(range);
    }
  }

  /// Calls visit(delta, visible) for each key until it returns false: upward from `key`, or
  /// downward from below it. The delta is the key's newest up to `sequence`; if it has only newer
  /// ones, it is one of those and not visible.
  template <class Visit>
  void scan(std::string_view key, bool upward, Sequence sequence, Visit visit) {
    const std::lock_guard lock(latch_);
    catch_up();
    if (blocks_.empty()) return;
    Place place = lower_bound(key);
    while (upward ? !at_end(place) : step_to_previous_key(place)) {
      Place version = place;
      DeltaBuffer::Delta delta = visible_version(version, sequence);
      if (!ranges_.empty()) [[unlikely]] {
        delta.record = under_ranges(ranges_, delta.record, turn_of(slot_at(version)), sequence);
      }
      if (!visit(delta.record, delta.sequence <= sequence)) return;
      if (upward) place = next_key(version);
    }
  }

  /// Gives `visit` every delta and its turn, by key and then newest first, until it returns false.
  /// Nothing may be appended to the buffer meanwhile, and so `visit` runs without the latch.
  template <class Visit>
  void for_each_version(Visit visit) {
    {
      const std::lock_guard lock(latch_);
      catch_up();
    }
    for (const BlockEntry& entry : blocks_) {
      for (std::size_t i = 0; i < entry.size; ++i) {
        const Slot slot = entry.block->slots[i];
        if (!visit(delta_of(slot), turn_of(slot))) return;
      }
    }
  }

  /// The next run of removed keys that a walk from `key` can jump over.
  std::optional<RemovedRuns::Run> next_removed_run(std::string_view key, bool upward,
                                                   Sequence sequence);
  /// No key from `begin` up to `end`, or without that up to the last, existed at `sequence`. To
  /// learn whether that still holds, it looks at no more than `effort` newer deltas.
  void note_empty(std::string_view begin, std::optional<std::string_view> end, Sequence sequence,
                  std::size_t effort);

 private:
  static constexpr std::size_t kBlockEntries = 49;

  // Entries are in key order, and a key's versions newest first.
  struct [[gnu::packed]] Slot {
    std::uint32_t head;
    /// The largest budget has fewer chunks than this can count.
    std::uint32_t chunk;
    std::uint16_t offset;
  };
  static_assert(DeltaBuffer::kMaxChunkSize <= std::numeric_limits<std::uint16_t>::max());
  struct Block : Pooled {
    std::array<Slot, kBlockEntries> slots;
  };
  struct BlockEntry {
    Slot last;
    std::uint16_t size;
    std::unique_ptr<Block> block;
  };
  /// Past the last entry, `slot` is the last block's size.
  struct Place {
    std::size_t block;
    std::size_t slot;
  };

  /// What a key with many operands came to at one commit.
  struct Folded {
    Sequence sequence{};
    Buffer steps;
  };

  static Turn turn_of(Slot slot) { return Turn{std::uint64_t{slot.chunk} << 16 | slot.offset}; }

  void catch_up();
  /// False for a delta of one key.
  bool note_if_range(const DeltaBuffer::Delta& delta, Slot slot);
  /// The key's newest delta up to `sequence`.
  std::optional<Place> place_of(std::string_view key, Sequence sequence) const;
  Slot slot_for(const DeltaBuffer::Reader& reader, const DeltaBuffer::Delta& delta);
  [[nodiscard]] bool is_worth_sorting() const;
  void sort_all();
  void insert(std::string_view key, Slot slot);
  void split_removed_run(std::string_view key);
  template <class Precedes>
  [[nodiscard]] Place partition(Precedes precedes) const;
  [[nodiscard]] Place lower_bound(std::string_view key) const;

  [[nodiscard]] const char* bytes_of(Slot slot) const {
    return chunks_[slot.chunk]->data() + slot.offset;
  }
  [[nodiscard]] std::string_view key_of(Slot slot) const {
    return DeltaBuffer::record_at(bytes_of(slot)).key;
  }
  [[nodiscard]] DeltaBuffer::Delta delta_of(Slot slot) const {
    return DeltaBuffer::decode(*chunks_[slot.chunk], slot.offset);
  }
  [[nodiscard]] Slot slot_at(Place place) const {
    return blocks_[place.block].block->slots[place.slot];
  }
  [[nodiscard]] bool at_end(Place place) const { return place.slot == blocks_[place.block].size; }
  [[nodiscard]] bool same_key(Slot a, Slot b) const;
  [[nodiscard]] Place next(Place place) const;
  [[nodiscard]] Place next_key(Place place) const;
  /// False at the start.
  bool step_back(Place& place) const;
  /// Moves to the newest version of the key before. False at the start.
  bool step_to_previous_key(Place& place) const;
  /// Starts at a key's newest version, and moves to the newest up to `sequence`, if it has one.
  DeltaBuffer::Delta visible_version(Place& place, Sequence sequence) const;

  Pool& pool_;
  const DeltaBuffer& buffer_;
  Latch<Rank::delta_index> latch_;
  // The latch guards the rest.
  DeltaBuffer::Reader unindexed_;
  PoolVector<const DeltaBuffer::Chunk*> chunks_;
  PoolVector<BlockEntry> blocks_;
  Sequence newest_put_ = Sequence::none;
  PoolVector<PendingRange> ranges_;
  PoolMap<std::string_view, Folded> folded_;
  RemovedRuns removed_;
  std::atomic<bool> has_removed_runs_{false};
};

}  // namespace deltaleaf::internal

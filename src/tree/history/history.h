#pragma once

#include <optional>

#include "tree/history/past_directory.h"
#include "versions/timeline.h"

namespace deltaleaf::internal {

/// What flushes have replaced and open snapshots still need. A flush never waits for a snapshot:
/// it leaves its old segment here, once for all the snapshots that it passes.
///
/// Past segments stay in memory at first, since most snapshots end soon. Beyond a small share of
/// the budget their deltas move to the device, and then so does the list of them.
class History {
 public:
  /// A segment that a flush is about to replace, made ready for keep().
  struct Passing {
    const Segment* segment;
    SequenceRange snapshots;
    std::string key;
  };

  History(const Storage& storage, Timeline& timeline);

  /// Call it before `segment` is replaced by one that holds the commits up to `through`. It pins
  /// the blocks of the snapshots that this passes. Nothing if none needs the segment.
  std::optional<Passing> prepare(const Segment& segment, Sequence through);
  /// Call it under the commit latch, just before the segment is replaced.
  void keep(const Passing& passing);

  /// The caller holds a guard on the blocks, and none on memory.
  Result<std::optional<PastSegment>> find(const PastQuery& query);

  /// Lets go of what no open snapshot needs any more.
  void sweep();
  /// Moves what passes the plan's shares to the device.
  Status page_out();

  /// How many segments it has been given. An overhaul that is undone forgets those after a count.
  [[nodiscard]] std::uint64_t kept() const { return kept_; }
  void forget_after(std::uint64_t count);
  /// Frees everything. Nobody may be using it.
  void close();

 private:
  /// A key in the budget.
  class Text {
   public:
    Text(std::string_view text, Pool& pool) : bytes_(text.begin(), text.end(), pool) {}
    operator std::string_view() const { return {bytes_.data(), bytes_.size()}; }
    [[nodiscard]] std::size_t size() const { return bytes_.size(); }

   private:
    PoolVector<char> bytes_;
  };
  struct Past {
    PastRecord record;
    Text upper;
    Shared<const Segment> segment;
    std::size_t segment_bytes = 0;
    std::uint64_t serial = 0;
    /// It is needed at least until this snapshot ends.
    Sequence needed_by = Sequence::none;
  };
  struct KeyOrder {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const { return a < b; }
  };
  using Directory = std::map<Text, Past, KeyOrder, PoolAllocator<std::pair<const Text, Past>>>;
  using Entry = Directory::iterator;

  [[nodiscard]] std::optional<PastSegment> find_in_memory(const PastQuery& query) const;
  void sweep_directory();
  Status page_out_oldest();
  Result<ScratchRef> write_deltas(const Segment& segment, SequenceRange snapshots);
  Status page_out_directory();
  void let_segment_go(Past& past);
  void erase(Entry entry);

  const Storage& storage_;
  Timeline& timeline_;
  // Whoever holds it is the only one to change or erase entries.
  Mutex<Rank::history_upkeep> upkeep_;
  Published<std::uint64_t> swept_at_;
  std::atomic<bool> sweep_due_{false};

  Latch<Rank::history> latch_;
  // The latch guards the rest.
  Directory directory_;
  std::uint64_t levels_ = 0;
  PoolMap<std::pair<Sequence, std::uint64_t>, Entry> by_snapshot_;
  // Those that hold a segment, by serial number.
  PoolMap<std::uint64_t, Entry> in_memory_;
  // Oldest first.
  PoolVector<StoredDirectory> stored_;
  Published<std::uint64_t> kept_;
  Published<std::size_t> segment_bytes_;
  Published<std::size_t> directory_bytes_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "base/shards.h"
#include "tree/live/live_nodes.h"

namespace deltaleaf::internal {

/// The segments that have pending deltas, by size and by age. The commit latch guards it; the
/// totals may be read without. Damaged segments cannot be flushed, and count only where it says so.
class FlushQueue {
 public:
  /// A segment at twice the plan's limit counts as overfull.
  explicit FlushQueue(Pool& pool)
      : segment_limit_(pool.plan().segment_limit), by_size_(pool), by_age_(pool), cut_off_(pool) {}

  /// Call it when a segment is new or has taken more memory.
  void update(Segment& segment);
  void remove(Segment& segment);
  // These two cannot fail.
  void claim(Segment& segment);
  void unclaim(Segment& segment);
  void mark_damaged(Segment& segment);
  /// Its deltas have been logged again, as this commit.
  void set_logged_since(Segment& segment, Sequence sequence);

  // These give an unclaimed segment, or null.
  [[nodiscard]] Segment* fullest() const;
  /// One with a delta up to `through`, the oldest first.
  [[nodiscard]] Segment* oldest(Sequence through) const;
  /// One with a delta up to `through` that has a range removal, or more removes than puts.
  [[nodiscard]] Segment* mostly_removes(Sequence through) const;
  /// One that a reader has found to be emptied.
  [[nodiscard]] Segment* emptied(Sequence through) const;

  /// One that range removals have cut off, and that has a delta up to `through`.
  [[nodiscard]] Segment* cut_off(Sequence through, bool claimed_too = false) const;
  [[nodiscard]] bool has_cut_off() const { return has_cut_off_; }

  /// The oldest commit that replay needs, for damaged segments too. Sequence::newest if none.
  [[nodiscard]] Sequence oldest_logged() const;
  /// The oldest that can be flushed, or is being flushed.
  [[nodiscard]] Sequence oldest_flushable() const;
  /// The newest commit, from that one to `limit`, whose deltas and all before take about `bytes`.
  [[nodiscard]] Sequence oldest_slice(std::size_t bytes, Sequence limit) const;
  /// Damaged ones too.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [age, segment] : by_age_) visit(*segment);
  }

  [[nodiscard]] std::size_t segment_limit() const { return segment_limit_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t claimed_bytes() const { return claimed_bytes_; }
  [[nodiscard]] std::size_t fullest_bytes() const { return fullest_bytes_; }
  /// The part of bytes() that is leaves held in the cache.
  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
  void count_held(std::size_t bytes) { held_bytes_ += bytes; }
  [[nodiscard]] bool has_overfull() const { return overfull_ != 0; }

 private:
  // The serial number breaks ties the same way in every run.
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  using Map = PoolMap<Key, Segment*>;

  template <class Suits>
  [[nodiscard]] Segment* oldest_that(Sequence through, Suits suits) const;
  void set_size(Segment& segment, std::size_t bytes);
  void publish_fullest();
  void forget_cut(const Segment& segment);

  const std::size_t segment_limit_;
  // Claimed segments stay in both, so that giving up a claim needs no memory.
  Map by_size_;
  Map by_age_;
  PoolMap<std::uint64_t, Segment*> cut_off_;
  Published<bool> has_cut_off_;
  std::uint64_t serials_ = 0;
  Published<std::size_t> bytes_;
  Published<std::size_t> claimed_bytes_;
  Published<std::size_t> fullest_bytes_;
  Published<std::size_t> held_bytes_;
  Published<std::size_t> overfull_;
};

}  // namespace deltaleaf::internal

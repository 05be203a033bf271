#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "base/shards.h"
#include "tree/live_nodes.h"

namespace deltaleaf::internal {

/// The segments that have pending deltas, by size and by age. The tree's latch guards it; the
/// totals may be read without.
class FlushQueue {
 public:
  /// A segment at twice `segment_limit` counts as overfull.
  FlushQueue(Pool& pool, std::size_t segment_limit)
      : segment_limit_(segment_limit), by_size_(pool), by_age_(pool) {}

  /// Call it when a segment is new or has taken more memory.
  void update(Segment& segment);
  void remove(Segment& segment);
  void claim(Segment& segment);
  void unclaim(Segment& segment);

  // These give an unclaimed segment, or null.
  [[nodiscard]] Segment* fullest() const;
  /// One with a delta up to `through`, the oldest first.
  [[nodiscard]] Segment* oldest(Sequence through) const;
  /// Of those, the one whose deltas have the largest share of removes, if any has one.
  [[nodiscard]] Segment* most_removing(Sequence through) const;

  /// Of all pending deltas, claimed or not. Sequence::newest if there is none.
  [[nodiscard]] Sequence oldest_sequence() const;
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
  using Map = std::map<Key, Segment*, std::less<>, PoolAllocator<std::pair<const Key, Segment*>>>;

  void enter(Segment& segment);
  void leave(Segment& segment);
  void publish_fullest();

  const std::size_t segment_limit_;
  Map by_size_;
  Map by_age_;
  std::uint64_t serials_ = 0;
  Published<std::size_t> bytes_;
  Published<std::size_t> claimed_bytes_;
  Published<std::size_t> fullest_bytes_;
  Published<std::size_t> held_bytes_;
  Published<std::size_t> overfull_;
};

}  // namespace deltaleaf::internal

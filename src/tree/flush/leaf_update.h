#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/range_set.h"
#include "tree/live/tree_rules.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// What a flush does to a segment besides storing its deltas.
struct Rewrite {
  /// Remove these keys.
  std::optional<Fences> erase;
  /// A leaf or twig that has keys to erase and cannot be read is dropped, if it lies within these.
  std::optional<Fences> expendable;
  /// Move what reaches past this block to a lower place, where there is one.
  std::optional<Address> move_below;
  /// Leave no leaf with a log.
  bool fold_logs = false;

  [[nodiscard]] bool any() const { return erase || move_below || fold_logs; }
  [[nodiscard]] bool may_drop_unread(Fences fences) const {
    return erase && erase->overlaps(fences) &&
           (erase->covers(fences) || (expendable && expendable->covers(fences)));
  }
};

/// How a flush saves space on a device that has little left.
struct Thrift {
  /// Put records in a new extent's log before splitting a leaf, and join all leaves that fit.
  bool pack = false;
  /// The most that a leaf may come to weigh.
  std::size_t leaf_weight = kMaxLeafWeight;
  /// Rebase every leaf that has removes, since only that frees flash.
  bool fold_removes = false;
  /// Give up once the device is full, so as not to use up the reserve that this releases.
  bool stop_when_full = false;
  /// Give new packed pages no room for a log.
  bool bare_pages = false;
  /// The deltas come from a twig's log, so the leaves' logs end sooner.
  bool short_logs = false;
};

/// What a flush does to the records that are in the leaves.
struct Cleanup {
  const TreeRules& rules;
  /// What has expired by then may go.
  Time horizon = 0;
  /// Whole keys. The deltas are newer.
  RangeSet erased;
};

/// A twig's leaves after a flush, and the blocks that the flush claimed and freed.
struct LeafUpdate {
  std::vector<Entry<LeafRef>> entries;
  /// Newly claimed, and to be discarded if the flush fails.
  std::vector<Run> added;
  /// The large values that the deltas bring. They stay claimed if it fails.
  std::vector<Run> large_values;
  std::vector<Run> released;
  std::vector<NodeId> outdated;
  std::int64_t leaf_change = 0;
  std::int64_t page_byte_change = 0;
  std::uint64_t log_appends = 0;
  std::uint64_t rebases = 0;
  std::uint64_t records_expired = 0;
  /// The text of the new separators.
  std::deque<std::string> separators;
  /// The lower fence of the leaf whose damage made the flush fail.
  std::optional<std::string> damaged_leaf;
  /// It dropped something unread, and so cannot tell which blocks that owned.
  bool lost_track_of_blocks = false;
};

}  // namespace deltaleaf::internal

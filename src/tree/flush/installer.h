#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tree/flush/leaf_update.h"
#include "tree/flush/segment_claim.h"
#include "tree/history/history.h"

namespace deltaleaf::internal {

/// Makes segments of a flush's leaves, and puts them in the tree.
class Installer {
 public:
  struct Twig {
    /// Null if it has no leaves.
    Shared<const Node> node;
    bool was_in_memory = false;
  };
  enum class Twigs : std::uint8_t { stay_in_memory, are_written, are_written_and_cached };
  using Parts = std::vector<std::span<const Entry<LeafRef>>>;
  using Segments = std::vector<Shared<Segment>>;

  Installer(LiveTree& tree, History& history)
      : tree_(tree), storage_(tree.storage()), history_(history) {}

  Result<Twig> twig_of(const Segment& segment);
  /// One segment for each part, which together have the keys of `fences`.
  Result<Segments> make_segments(const Parts& parts, Fences fences, Sequence flushed, Twigs twigs,
                                 LeafUpdate& update);
  /// Replaces one segment, or two that were neighbours. False if they no longer are. Deltas that
  /// `fresh` lacks are carried over, and snapshots that it has passed get the old segments.
  bool install(std::span<SegmentClaim> old, const Segments& fresh, LeafUpdate& update);

  // These part a segment without writing.

  /// So that each half can be flushed with less room. False if it has one leaf.
  Result<bool> halve(SegmentClaim segment);
  /// Gives the leaf of `key` a segment of its own, without writing. False if it has one.
  Result<bool> set_apart(SegmentClaim& segment, std::string_view key, bool damaged = false);
  /// Gives the leaf at `key`, or without one the whole twig, a segment that is marked as damaged.
  Status isolate(SegmentClaim segment, std::optional<std::string_view> key);

 private:
  LiveTree& tree_;
  const Storage& storage_;
  History& history_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tree/flush/leaf_update.h"
#include "tree/flush/segment_claim.h"
#include "tree/flush/twig_log_policy.h"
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
  /// What becomes of new twigs.
  struct Twigs {
    bool are_written = false;
    bool are_cached = false;
    NewLog logs = NewLog::none;
  };
  using Parts = std::vector<std::span<const Entry<LeafRef>>>;
  using Segments = std::vector<Shared<Segment>>;

  Installer(LiveTree& tree, History& history, const TwigLogPolicy& logs)
      : tree_(tree), storage_(tree.storage()), history_(history), logs_(logs) {}

  Result<Twig> twig_of(const Segment& segment);
  /// One segment for each part, which together have the keys of `fences`.
  Result<Segments> make_segments(const Parts& parts, Fences fences, Sequence flushed, Twigs twigs,
                                 LeafUpdate& update);
  /// Replaces one segment, or two that were neighbours. False if they no longer are. Deltas that
  /// `fresh` lacks are carried over, and snapshots that it has passed get the old segments.
  bool install(std::span<SegmentClaim> old, const Segments& fresh, LeafUpdate& update);

  /// The fences of the part with this index.
  static Fences fences_of(const Parts& parts, std::size_t index, Fences whole);

 private:
  Result<NodeRef> write_twig(std::span<const Entry<LeafRef>> leaves, NewLog log);

  LiveTree& tree_;
  const Storage& storage_;
  History& history_;
  const TwigLogPolicy& logs_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <optional>
#include <string_view>

#include "format/extent.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// Some neighbouring frames of a page. Where records are small, a short scan needs no more, and
/// decoding the whole leaf would be most of its cost.
class LeafSlice {
 public:
  /// Where a cursor goes on. Downward, `from` itself is left out.
  struct Step {
    std::string_view from;
    bool upward;
  };

  /// The one that is likely to serve the step, or none if the leaf is better read whole. `previous`
  /// is what the cursor's last window had, or null.
  static std::optional<LeafSlice> choose(const LeafRef& leaf, Fences fences, Step step,
                                         const Node* previous);

  [[nodiscard]] const ExtentPart& part() const { return part_; }
  [[nodiscard]] NodeId id() const { return NodeId::of_slice(part_.leaf, part_.first_frame); }

  /// Whether its `records` have those of the leaf that come next after that step.
  [[nodiscard]] bool serves(const Records& records, Step step) const;
  /// Whether the leaf goes on past it.
  [[nodiscard]] bool ends_early(bool upward) const {
    return upward ? part_.end_frame != part_.leaf.frame_places() : part_.first_frame != 0;
  }

 private:
  LeafSlice(const LeafRef& leaf, std::size_t index, std::size_t slices, bool follows = false);

  ExtentPart part_;
  // The cursor comes from the very end of its neighbour, so no key lies between.
  bool follows_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <optional>
#include <string_view>

#include "format/extent.h"
#include "memory/node.h"

namespace deltaleaf::internal {

/// Some neighbouring frames of a page. Where records are small, a short scan needs no more, and
/// decoding the whole leaf would be most of its cost.
class LeafSlice {
 public:
  /// The one that is likely to have `key`. None if the leaf is better read whole.
  static std::optional<LeafSlice> around(const LeafRef& leaf, std::string_view key);

  [[nodiscard]] const ExtentPart& part() const { return part_; }
  [[nodiscard]] NodeId id() const { return NodeId::of_slice(part_.leaf, part_.first_frame); }

  /// Whether its `records` have all of the leaf's that come next, for a cursor that goes on from
  /// `from`. Downward, `from` itself is left out.
  [[nodiscard]] bool serves(const Records& records, std::string_view from, bool upward) const;
  /// Whether the leaf goes on past it.
  [[nodiscard]] bool ends_early(bool upward) const {
    return upward ? part_.end_frame != part_.leaf.frame_places() : part_.first_frame != 0;
  }

 private:
  explicit LeafSlice(const ExtentPart& part) : part_(part) {}

  ExtentPart part_;
};

}  // namespace deltaleaf::internal

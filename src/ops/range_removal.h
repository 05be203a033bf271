#pragma once

#include <span>
#include <string_view>

#include "deltaleaf/cursor.h"
#include "ops/overhaul.h"
#include "runtime/writer.h"

namespace deltaleaf::internal {

/// Removes a range of keys, or a whole tree. That is an ordinary commit, unless the range has
/// damage in it, or too many twigs, or the device is full. It then becomes an Overhaul.
class RangeRemoval {
 public:
  RangeRemoval(const MaintenanceParts& parts, Writer& writer, Reader& reader)
      : parts_(parts), writer_(writer), reader_(reader) {}

  Status remove_range(Tree tree, const KeyRange& range);
  Status drop_tree(std::string_view name);

  /// Removes a hidden tree's keys a piece at a time, then its mark, and ends its hiding.
  Status drop_hidden(Tree tree);
  /// The same for those that a crash has left. A store that cannot write goes on hiding them.
  Status drop_all_hidden();

 private:
  Result<WriterExclusion::Hold> stop_writers();
  /// Removes `range`, which lies in `tree`, and the single `keys`, as one commit.
  Status remove(Tree tree, Fences range, std::span<const std::string> keys);
  Status check_still_there(Tree tree);
  /// False if it has changed nothing, and an overhaul may do better.
  Result<bool> commit_as_delta(Fences range, std::span<const std::string> keys);
  void give_space_back();
  Status check_sound(Fences range);
  Status drop_leaves(Tree tree, Fences range, std::span<const std::string> keys);
  std::pair<std::string, std::string> widen_over_unused_keys(const Moment& moment, Tree tree,
                                                             Fences range);
  Result<bool> has_keys(const Moment& moment, std::string_view lower, std::string_view upper);

  const MaintenanceParts parts_;
  Writer& writer_;
  Reader& reader_;
  bool tree_is_hidden_ = false;
};

}  // namespace deltaleaf::internal

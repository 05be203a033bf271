#pragma once

#include <optional>

#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// Looks for one key in a leaf that the cache lacks. It reads as little of the leaf as it can, and
/// leaves in the cache what is worth a place: the leaf, the record, or a filter of the leaf's log.
///
/// A record that it gives may be a remove. It lasts as long as this, until the buffer's next use.
class LeafSearch {
 public:
  LeafSearch(ReadPath& path, const LeafRef& leaf, std::string_view key)
      : path_(&path), leaf_(leaf), key_(key), record_id_(NodeId::of(leaf, key)) {}

  [[nodiscard]] const LeafRef& leaf() const { return leaf_; }

  /// Call it first, under the descent's guard, which the record then needs.
  std::optional<Record> in_cache();
  Result<std::optional<Record>> on_device(ReadBuffer& buffer);

  // For a batch, in place of on_device(). Of the keys of one leaf, only the first plans.

  ExtentPart plan();
  [[nodiscard]] ExtentPart least_part() const;
  Result<std::optional<Record>> finish(ReadBuffer& buffer, std::size_t index);

 private:
  enum class InLog : std::uint8_t { no, likely, unknown };

  void cache_log_filter(ReadBuffer& buffer, const ExtentImage& image) const;
  void cache_outcome(ReadBuffer& buffer, const std::optional<Record>& record) const;

  ReadPath* path_;
  LeafRef leaf_;
  std::string_view key_;
  NodeId record_id_;
  InLog in_log_ = InLog::unknown;
  bool has_planned_ = false;
  Admission admission_ = Admission::nothing;
  Shared<const Node> decoded_;
};

}  // namespace deltaleaf::internal

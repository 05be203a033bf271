#pragma once

#include <optional>

#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// Looks for one key in a leaf that the cache lacks. It reads as little of the leaf as it can, and
/// leaves in the cache what is worth a place: the leaf, the record, or Bloom filters of the leaf's
/// log and page.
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
  enum class Presence : std::uint8_t { no, likely, unknown };

  [[nodiscard]] Presence ask(const Node* filter) const;
  [[nodiscard]] bool has_room_for_filter(std::size_t keys) const;
  void cache_filter(ReadBuffer& buffer, const NodeId& id,
                    std::span<const std::string_view> blocks) const;
  void cache_outcome(ReadBuffer& buffer, const std::optional<Record>& record) const;

  ReadPath* path_;
  LeafRef leaf_;
  std::string_view key_;
  NodeId record_id_;
  Presence in_log_ = Presence::unknown;
  Presence in_page_ = Presence::unknown;
  bool wants_page_filter_ = false;
  bool has_planned_ = false;
  Admission admission_ = Admission::nothing;
  Shared<const Node> decoded_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/cursor.h"
#include "deltaleaf/export.h"
#include "deltaleaf/status.h"
#include "deltaleaf/tree.h"

namespace deltaleaf {

namespace internal {
struct Access;
class View;
}  // namespace internal

/// One moment of every tree. It may stay open for any time: a short one costs no I/O, and a long
/// one holds device space, not memory. Copies share it, threads may share it, and its cursors keep
/// it alive. Once the Db closes, its reads fail with ErrorCode::closed.
class DELTALEAF_API Snapshot {
 public:
  Result<std::optional<std::string>> get(std::string_view key) const { return get(Tree{}, key); }
  Result<std::optional<std::string>> get(Tree tree, std::string_view key) const;
  /// As Db::get_into.
  Result<bool> get_into(std::string_view key, std::string& value) const {
    return get_into(Tree{}, key, value);
  }
  Result<bool> get_into(Tree tree, std::string_view key, std::string& value) const;

  /// The values in the order of `keys`. The device reads go out in batches.
  Result<std::vector<std::optional<std::string>>> multi_get(
      std::span<const std::string_view> keys) const {
    return multi_get(Tree{}, keys);
  }
  Result<std::vector<std::optional<std::string>>> multi_get(
      Tree tree, std::span<const std::string_view> keys) const;
  [[nodiscard]] Cursor cursor(const CursorOptions& options = {}) const;

  Result<Tree> open_tree(std::string_view name) const;
  /// The named trees, sorted.
  Result<std::vector<std::string>> tree_names() const;

 private:
  friend struct internal::Access;
  explicit Snapshot(std::shared_ptr<internal::View> view) : view_(std::move(view)) {}

  std::shared_ptr<internal::View> view_;
};

}  // namespace deltaleaf

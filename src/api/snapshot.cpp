#include "deltaleaf/snapshot.h"

#include "api/access.h"
#include "api/cursor_state.h"
#include "format/stored_key.h"
#include "tree/read/catalog.h"

namespace deltaleaf {

Result<std::optional<std::string>> Snapshot::get(Tree tree, std::string_view key) const {
  return internal::get_from(*this, tree, key);
}

Result<bool> Snapshot::get_into(Tree tree, std::string_view key, std::string& value) const {
  if (!view_) return internal::closed_error();
  return view_->get(tree, view_->key_of(tree, key).view(), value);
}

Result<std::vector<std::optional<std::string>>> Snapshot::multi_get(
    Tree tree, std::span<const std::string_view> keys) const {
  if (!view_) return internal::closed_error();
  const Result<bool> hidden =
      view_->review(internal::is_hidden(view_->reader(), view_->moment(), tree));
  DELTALEAF_TRY(hidden);
  if (*hidden) return std::vector<std::optional<std::string>>(keys.size());
  std::vector<std::string> stored;
  stored.reserve(keys.size());
  for (const std::string_view key : keys) stored.emplace_back(view_->key_of(tree, key).view());
  return view_->review(view_->reader().multi_get(view_->moment(), stored));
}

Cursor Snapshot::cursor(const CursorOptions& options) const {
  return internal::Access::make<Cursor>(
      view_ ? std::make_unique<internal::CursorState>(view_, options) : nullptr);
}

Result<Tree> Snapshot::open_tree(std::string_view name) const {
  if (!view_) return internal::closed_error();
  Result<Tree> tree = view_->review(internal::find_tree(view_->reader(), view_->moment(), name));
  // Whoever has just created it may not have come that far.
  DELTALEAF_TRY(tree ? view_->settings().adopt(name, *tree) : Status{});
  return tree;
}

Result<std::vector<std::string>> Snapshot::tree_names() const {
  if (!view_) return internal::closed_error();
  return view_->review(internal::list_trees(view_->reader(), view_->moment()));
}

}  // namespace deltaleaf

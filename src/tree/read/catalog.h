#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/tree.h"
#include "tree/read/reader.h"

// The named trees. Their names and ids are ordinary records under the catalog's prefix, so they
// commit, recover and appear in snapshots like any others.

namespace deltaleaf::internal {

Status check_tree_name(std::string_view name);

/// The stored keys of the last id given out, of a name's id, and of an id's name.
std::string last_tree_key();
std::string tree_name_key(std::string_view name);
std::string tree_id_key(Tree tree);

/// That of the name of a tree's merge operator.
std::string operator_key(Tree tree);
/// That of the mark of a *hidden* tree: one that is being loaded or dropped. It has no name, and
/// no read shows its keys.
std::string hidden_key(Tree tree);

/// The value of the first two.
Result<Tree> decode_tree(std::string_view value);
/// The tree that follows `last`, and the changes that create it.
Result<Tree> add_tree(std::string_view name, Tree last, std::string& changes);

/// The same in two halves: the changes that take the id, and those that give the name.
Result<Tree> take_tree_id(Tree last, std::string& changes);
void name_tree(std::string_view name, Tree tree, std::string& changes);

Result<bool> has_hidden_mark(Reader& reader, const Moment& moment, Tree tree);
/// It needs a snapshot's moment.
inline Result<bool> is_hidden(Reader& reader, const Moment& moment, Tree tree) {
  if (tree == Tree{} || !reader.path().tree.rules.may_hide_at(moment.sequence)) [[likely]] {
    return false;
  }
  return has_hidden_mark(reader, moment, tree);
}
Result<std::vector<Tree>> list_hidden_trees(Reader& reader, const Moment& moment);

/// Nothing if the key is missing.
Result<std::optional<Tree>> read_tree(Reader& reader, const Moment& moment, std::string_view key);
Result<Tree> find_tree(Reader& reader, const Moment& moment, std::string_view name);
Status check_tree_exists(Reader& reader, const Moment& moment, Tree tree);
/// Empty for the default tree, and made up from the id if the name cannot be read.
std::string tree_label(Reader& reader, const Moment& moment, Tree tree);
/// The recorded names, by the trees' ids.
Result<std::map<std::uint32_t, std::string>> list_operators(Reader& reader, const Moment& moment);
Result<std::vector<Tree>> list_tree_ids(Reader& reader, const Moment& moment);
Result<std::vector<std::string>> list_trees(Reader& reader, const Moment& moment);

}  // namespace deltaleaf::internal

#include "tree/read/catalog.h"

#include <limits>

#include "base/errors.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {
namespace {

std::string catalog_key(char section, std::string_view rest) {
  return (std::string(kCatalogPrefix) + section).append(rest);
}

Result<std::map<std::uint32_t, std::string>> list_by_id(Reader& reader, const Moment& moment,
                                                        std::string_view section) {
  TreeCursor cursor(reader, moment, std::string(section),
                    catalog_key(static_cast<char>(section.back() + 1), {}));
  std::map<std::uint32_t, std::string> values;
  for (bool valid = cursor.seek(section); valid; valid = cursor.next()) {
    const Result<Tree> tree = decode_tree(after(cursor.record().key, section.size()));
    DELTALEAF_TRY(tree);
    values.emplace(tree->id, cursor.record().value);
  }
  DELTALEAF_TRY(cursor.status());
  return values;
}

}  // namespace

Status check_tree_name(std::string_view name) {
  if (name.empty()) return Error(ErrorCode::invalid_argument, "a tree's name must not be empty");
  if (name.size() <= kMaxTreeNameSize) return {};
  return Error(ErrorCode::too_large, "the tree's name has " + std::to_string(name.size()) +
                                         " bytes, and the limit is " +
                                         std::to_string(kMaxTreeNameSize));
}

std::string last_tree_key() { return catalog_key('l', {}); }
std::string tree_name_key(std::string_view name) { return catalog_key('n', name); }
std::string tree_id_key(Tree tree) { return catalog_key('i', bytes_of(tree.id)); }

std::string operator_key(Tree tree) {
  return std::string(kOperatorKeyPrefix).append(bytes_of(tree.id));
}

std::string hidden_key(Tree tree) {
  return std::string(kHiddenKeyPrefix).append(bytes_of(tree.id));
}

Result<Tree> decode_tree(std::string_view value) {
  if (value.size() == sizeof(Tree::id)) return Tree{load<std::uint32_t>(value.data())};
  return Error(ErrorCode::corruption, "the catalog of named trees is malformed");
}

Result<Tree> add_tree(std::string_view name, Tree last, std::string& changes) {
  Result<Tree> tree = take_tree_id(last, changes);
  if (tree) name_tree(name, *tree, changes);
  return tree;
}

Result<Tree> take_tree_id(Tree last, std::string& changes) {
  if (last.id == std::numeric_limits<std::uint32_t>::max()) {
    return Error(ErrorCode::too_large, "the store has used up its tree ids");
  }
  const Tree tree{last.id + 1};
  append_change(changes, {}, {last_tree_key(), bytes_of(tree.id)});
  return tree;
}

void name_tree(std::string_view name, Tree tree, std::string& changes) {
  append_change(changes, {}, {tree_name_key(name), bytes_of(tree.id)});
  append_change(changes, {}, {tree_id_key(tree), name});
}

Result<bool> has_hidden_mark(Reader& reader, const Moment& moment, Tree tree) {
  std::string mark;
  const Result<Reader::Found> found = reader.get(moment, hidden_key(tree), mark);
  DELTALEAF_TRY(found);
  return *found == Reader::Found::yes;
}

Result<std::optional<Tree>> read_tree(Reader& reader, const Moment& moment, std::string_view key) {
  std::string value;
  const Result<Reader::Found> found = reader.get(moment, key, value);
  DELTALEAF_TRY(found);
  if (*found != Reader::Found::yes) return std::nullopt;
  const Result<Tree> tree = decode_tree(value);
  DELTALEAF_TRY(tree);
  return *tree;
}

Result<Tree> find_tree(Reader& reader, const Moment& moment, std::string_view name) {
  DELTALEAF_TRY(check_tree_name(name));
  const Result<std::optional<Tree>> tree = read_tree(reader, moment, tree_name_key(name));
  DELTALEAF_TRY(tree);
  if (*tree) return **tree;
  return Error(ErrorCode::not_found, "the store has no tree named " + quoted(name));
}

Status check_tree_exists(Reader& reader, const Moment& moment, Tree tree) {
  if (tree == Tree{}) return {};
  std::string name;
  const Result<Reader::Found> found = reader.get(moment, tree_id_key(tree), name);
  DELTALEAF_TRY(found);
  if (*found == Reader::Found::yes) return {};
  return Error(ErrorCode::not_found,
               "tree " + std::to_string(tree.id) + " was dropped, or belongs to another store");
}

std::string tree_label(Reader& reader, const Moment& moment, Tree tree) {
  std::string name;
  if (tree == Tree{}) return name;
  const Result<Reader::Found> found = reader.get(moment, tree_id_key(tree), name);
  return found && *found == Reader::Found::yes ? name : "tree-" + std::to_string(tree.id);
}

Result<std::map<std::uint32_t, std::string>> list_operators(Reader& reader, const Moment& moment) {
  return list_by_id(reader, moment, kOperatorKeyPrefix);
}

Result<std::vector<Tree>> list_hidden_trees(Reader& reader, const Moment& moment) {
  const Result<std::map<std::uint32_t, std::string>> marks =
      list_by_id(reader, moment, kHiddenKeyPrefix);
  DELTALEAF_TRY(marks);
  std::vector<Tree> trees;
  for (const auto& [id, mark] : *marks) trees.push_back({id});
  return trees;
}

Result<std::vector<Tree>> list_tree_ids(Reader& reader, const Moment& moment) {
  const std::string first = tree_name_key({});
  TreeCursor cursor(reader, moment, first, catalog_key('n' + 1, {}));
  std::vector<Tree> trees;
  for (bool valid = cursor.seek(first); valid; valid = cursor.next()) {
    const Result<Tree> tree = decode_tree(cursor.record().value);
    DELTALEAF_TRY(tree);
    trees.push_back(*tree);
  }
  DELTALEAF_TRY(cursor.status());
  return trees;
}

Result<std::vector<std::string>> list_trees(Reader& reader, const Moment& moment) {
  const std::string first = tree_name_key({});
  TreeCursor cursor(reader, moment, first, catalog_key('n' + 1, {}));
  std::vector<std::string> names;
  for (bool valid = cursor.seek(first); valid; valid = cursor.next()) {
    names.emplace_back(after(cursor.record().key, first.size()));
  }
  DELTALEAF_TRY(cursor.status());
  return names;
}

}  // namespace deltaleaf::internal

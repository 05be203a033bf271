#pragma once

#include <map>
#include <string>

#include "runtime/commit_driver.h"

namespace deltaleaf::internal {

/// It names the tree as `what`.
Status check_tree_options(const TreeOptions& options, const std::string& what);

/// Makes each tree's Rule from what the program has given and what the store has recorded.
class TreeSettings {
 public:
  TreeSettings(TreeRules& rules, Timeline& timeline, Reader& reader, CommitDriver& driver,
               const Options& options)
      : rules_(rules), timeline_(timeline), reader_(reader), driver_(driver), options_(options) {}

  /// Call it once the store has been recovered.
  Status load();

  /// For a tree that has just been created or opened. Without `given`, it takes those of the
  /// Options.
  Status adopt(std::string_view name, Tree tree, const TreeOptions* given = nullptr);

  /// Whether the tree takes this operand. Before its first, it has the operator's name recorded.
  Status admit_operand(Tree tree, std::string_view operand) {
    const TreeRules::Rule& rule = rules_.of(tree);
    DELTALEAF_TRY(check_operand(rule, operand));
    return rule.is_recorded ? Status{} : record(tree, rule);
  }

  static Status check_operand(const TreeRules::Rule& rule, std::string_view operand);

 private:
  Status try_load(bool tolerates_damage);
  void set(Tree tree, const TreeOptions& given, std::string_view recorded);
  Status record(Tree tree, TreeRules::Rule rule);

  TreeRules& rules_;
  Timeline& timeline_;
  Reader& reader_;
  CommitDriver& driver_;
  const Options& options_;
};

}  // namespace deltaleaf::internal

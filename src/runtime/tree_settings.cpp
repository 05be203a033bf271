#include "runtime/tree_settings.h"

#include "format/changes.h"
#include "format/merge_operators.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {

Status check_tree_options(const TreeOptions& options, const std::string& what) {
  const auto invalid = [&](std::string_view problem) {
    return Error(ErrorCode::invalid_argument, "for " + what + ", " + std::string(problem));
  };
  const MergeOperator& given = options.merge_operator;
  if (options.ttl.count() < 0) return invalid("ttl is negative");
  if (given.name.empty() != !given.apply)
    return invalid("the merge operator needs both a name and a function");
  if (given.name.size() > kMaxMergeOperatorNameSize)
    return invalid("the merge operator's name passes 255 bytes");
  if (given.name.starts_with("deltaleaf.") && !operator_named(given.name).apply) {
    return invalid("the merge operator's name must not start with \"deltaleaf.\"");
  }
  return {};
}

void TreeSettings::set(Tree tree, const TreeOptions& given, std::string_view recorded) {
  const bool agree = recorded.empty() || recorded == given.merge_operator.name;
  rules_.set(tree, {agree ? given.merge_operator : operator_named(recorded),
                    given.merge_operator.name, !recorded.empty(), given.ttl});
}

// Damage in the catalog must not keep the store shut. The given operators are trusted then.
Status TreeSettings::load() {
  // One failed read does not show that the block is bad.
  const Status loaded = try_load(false);
  return loaded ? loaded : try_load(true);
}

Status TreeSettings::try_load(bool tolerates_damage) {
  const Storage& storage = reader_.path().storage;
  const auto is_tolerated = [&](const Status& failure) {
    return tolerates_damage && storage.disk.is_local_damage(failure, storage.pool);
  };
  const Timeline::Registration now(timeline_);
  std::map<std::uint32_t, std::string> recorded;
  if (rules_.features().has_operands) {
    Result<std::map<std::uint32_t, std::string>> names = list_operators(reader_, now.moment());
    if (!names && !is_tolerated(names.status())) return names.status();
    if (names) recorded = std::move(*names);
  }
  for (const auto& [id, name] : recorded) set(Tree{id}, {}, name);
  set(Tree{}, {*options_.merge_operator, options_.ttl}, recorded[0]);
  for (const auto& [name, given] : *options_.trees) {
    const Result<Tree> tree = find_tree(reader_, now.moment(), name);
    if (tree) {
      set(*tree, given, recorded[tree->id]);
    } else if (tree.error().code() != ErrorCode::not_found && !is_tolerated(tree.status())) {
      return tree.status();
    }
  }
  return {};
}

Status TreeSettings::adopt(std::string_view name, Tree tree, const TreeOptions* given) {
  const TreeRules::Rule& old = rules_.of(tree);
  const std::string_view recorded = old.is_recorded ? old.merge_operator.name : std::string_view{};
  if (given == nullptr) {
    const auto listed = options_.trees->find(name);
    if (listed != options_.trees->end() && &old == &rules_.none())
      set(tree, listed->second, recorded);
    return {};
  }
  const std::string& wanted = given->merge_operator.name;
  if (!recorded.empty() && !wanted.empty() && wanted != recorded) {
    return Error(ErrorCode::invalid_argument, "the tree " + quoted(name) +
                                                  " has the merge operator " + quoted(recorded) +
                                                  ", not " + quoted(wanted));
  }
  if (wanted != old.given_name || given->ttl != old.ttl) set(tree, *given, recorded);
  return {};
}

Status TreeSettings::check_operand(const TreeRules::Rule& rule, std::string_view operand) {
  const MergeOperator& used = rule.merge_operator;
  const auto invalid = [](const std::string& problem) {
    return Error(ErrorCode::invalid_argument, problem);
  };
  if (used.name.empty()) return invalid("the tree has no merge operator; give one in the Options");
  if (!used.apply || (!rule.given_name.empty() && rule.given_name != used.name)) {
    return invalid(
        "the tree has recorded the merge operator " + quoted(used.name) +
        (rule.given_name.empty() ? ", which was not given" : ", not " + quoted(rule.given_name)));
  }
  if (used.operand_size == 0 || operand.size() == used.operand_size) return {};
  return invalid("the operand has " + std::to_string(operand.size()) + " bytes, and " +
                 quoted(used.name) + " needs " + std::to_string(used.operand_size));
}

// It needs no sync: no later commit can be durable without it.
Status TreeSettings::record(Tree tree, TreeRules::Rule rule) {
  std::string changes;
  append_change(changes, {}, {operator_key(tree), rule.merge_operator.name});
  rules_.note_operator();
  Commit commit{.changes = changes, .has_puts = true};
  if (tree != Tree{}) commit.trees = {&tree, 1};
  DELTALEAF_TRY(driver_.commit(commit));
  rule.is_recorded = true;
  rules_.set(tree, std::move(rule));
  return {};
}

}  // namespace deltaleaf::internal

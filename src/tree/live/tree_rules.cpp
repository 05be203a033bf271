#include "tree/live/tree_rules.h"

#include <mutex>

#include "format/stored_key.h"

namespace deltaleaf::internal {

namespace {

std::uint64_t tree_bit(std::string_view stored_key) {
  const std::optional<UserKey> user = split_stored_key(stored_key);
  return user ? std::uint64_t{1} << user->tree.id % 64 : 0;
}

}  // namespace

const TreeRules::Rule& TreeRules::of_named(Tree tree) const {
  const std::lock_guard lock(latch_);
  const auto [first, end] = rules_.equal_range(tree.id);
  return first == end ? none_ : std::prev(end)->second;
}

const MergeOperator& TreeRules::operator_for(std::string_view stored_key) const {
  const std::optional<UserKey> user = split_stored_key(stored_key);
  return (user ? of(user->tree) : none_).merge_operator;
}

void TreeRules::set(Tree tree, Rule rule) {
  const std::lock_guard lock(latch_);
  const Rule& added = rules_.emplace(tree.id, std::move(rule))->second;
  if (added.ttl.count() != 0) has_ttl_ = true;
  if (tree == Tree{}) default_tree_.store(&added, std::memory_order_release);
}

void TreeRules::set_features(const Features& features) {
  expiring_trees_ = features.expiring_trees;
  has_operands_ = features.has_operands;
  has_hidden_trees_ = features.has_hidden_trees;
}

void TreeRules::note(const Record& change) {
  for_each_step(change, [&](const Step& step) {
    if (step.is_open() && !has_operands_) has_operands_ = true;
    if (step.until != kNever && !may_expire(change.key))
      expiring_trees_ = expiring_trees_ | tree_bit(change.key);
  });
}

bool TreeRules::may_expire(std::string_view stored_key) const {
  return expiring_trees_ != 0 && (expiring_trees_ & tree_bit(stored_key)) != 0;
}

}  // namespace deltaleaf::internal

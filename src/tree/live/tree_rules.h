#pragma once

#include <atomic>
#include <map>
#include <string>

#include "base/latch.h"
#include "base/shards.h"
#include "deltaleaf/options.h"
#include "deltaleaf/tree.h"
#include "format/steps.h"
#include "format/superblock.h"

namespace deltaleaf::internal {

/// Each tree's merge operator and time to live, and what the store has ever held.
class TreeRules {
 public:
  struct Rule {
    /// For reading. It has only a name if the recorded one was not given.
    MergeOperator merge_operator;
    /// The name that the program gave, which may be another.
    std::string given_name;
    /// The store has the operator's name.
    bool is_recorded = false;
    std::chrono::milliseconds ttl{0};
  };

  /// It lasts as long as this does.
  [[nodiscard]] const Rule& of(Tree tree) const {
    return tree == Tree{} ? *default_tree_.load(std::memory_order_acquire) : of_named(tree);
  }
  [[nodiscard]] const MergeOperator& operator_for(std::string_view stored_key) const;
  void set(Tree tree, Rule rule);
  /// What a tree has until it is set.
  [[nodiscard]] const Rule& none() const { return none_; }

  /// Whether any tree has a time to live.
  [[nodiscard]] bool has_ttl() const { return has_ttl_; }

  [[nodiscard]] Features features() const {
    return {expiring_trees_, has_operands_, has_hidden_trees_};
  }
  /// These two are for the commit latch's holder.
  void set_features(const Features& features);
  void note(const Record& change);

  void note_operator() { has_operands_ = true; }

  /// While the count is not 0, the catalog may have the mark of a hidden tree. Raise it before that
  /// is committed, and lower it once its removal is visible, at the commit `last` or before.
  void begin_hiding() {
    has_hidden_trees_ = true;
    ++hiding_;
  }
  void end_hiding(Sequence last) {
    for (Sequence seen = hidden_before_;
         seen < last && !hidden_before_.compare_exchange_weak(seen, last);) {
    }
    --hiding_;
  }
  void note_hidden_trees() { has_hidden_trees_ = true; }
  [[nodiscard]] bool may_hide_at(Sequence moment) const {
    return hiding_ != 0 || moment < hidden_before_;
  }

  /// Whether an operand for this key must say when it came.
  [[nodiscard]] bool may_expire(std::string_view stored_key) const;

 private:
  [[nodiscard]] const Rule& of_named(Tree tree) const;

  const Rule none_;
  std::atomic<const Rule*> default_tree_{&none_};
  Published<bool> has_ttl_;
  Published<std::uint64_t> expiring_trees_;
  Published<bool> has_operands_;
  Published<bool> has_hidden_trees_;
  std::atomic<std::size_t> hiding_{0};
  std::atomic<Sequence> hidden_before_{Sequence::none};

  mutable Latch<Rank::tree_rules> latch_;
  // Guarded by the latch. A tree's last rule counts, and readers may still have the others.
  std::multimap<std::uint32_t, const Rule> rules_;
};

}  // namespace deltaleaf::internal

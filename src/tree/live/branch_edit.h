#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// Puts fresh segments in the place of adjacent ones of one branch, with the splits and merges of
/// branches that follow. The commit latch is held for as long as it lives.
///
/// The constructor builds the new branches aside, and may throw without harm. They reach upward
/// until one child can take the place of one, so readers see all of the change or none.
class BranchEdit {
 public:
  BranchEdit(LiveTree& tree, std::span<Segment* const> old, std::span<const Shared<Segment>> fresh);

  /// The stored nodes that the change outdates.
  [[nodiscard]] std::span<const NodeRef> outdated() const { return outdated_; }
  void apply();

 private:
  void rebuild(std::size_t count, Children replacement, bool grew);
  bool absorb_sibling(LiveTree::Step& parent, Children& children);
  Children make_branches(unsigned level, const Children& children);
  void make_root(Children children, unsigned level);
  void outdate(const NodeRef& ref);

  LiveTree& tree_;
  std::span<Segment* const> old_;
  std::span<const Shared<Segment>> fresh_;
  // The branches that stay and get another descendant. Without any, `top_` is the new root.
  std::vector<LiveTree::Step> path_;
  LiveNode* top_ = nullptr;
  std::vector<std::unique_ptr<Branch>> made_;
  std::vector<Branch*> replaced_;
  std::vector<NodeRef> outdated_;
};

}  // namespace deltaleaf::internal

#include "tree/live/branch_edit.h"

namespace deltaleaf::internal {

BranchEdit::BranchEdit(LiveTree& tree, std::span<Segment* const> old,
                       std::span<const Shared<Segment>> fresh)
    : tree_(tree), old_(old), fresh_(fresh), path_(tree.path_to(old.front()->fences().lower)) {
  for (const LiveTree::Step& step : path_) outdate(step.branch->ref);
  const NodeRef& before = old.front()->ref;
  const NodeRef& after = fresh.front()->ref;
  const bool keeps_twig = before.exists() && before.address == after.address;
  if (!keeps_twig) {
    for (const Segment* segment : old) outdate(segment->ref);
  }
  Children replacement;
  for (const Shared<Segment>& segment : fresh) {
    replacement.entries.push_back({segment->fences().lower, segment->ref});
    replacement.live.push_back(segment.get());
  }
  // A reference with a log is longer, and its branch may have to split for that.
  rebuild(old.size(), std::move(replacement), before.log.room == 0 && after.log.room != 0);
}

void BranchEdit::outdate(const NodeRef& ref) {
  if (ref.exists()) outdated_.push_back(ref);
}

void BranchEdit::rebuild(std::size_t count, Children replacement, bool grew) {
  while (std::exchange(grew, false) || count != 1 || replacement.live.size() != 1) {
    const LiveTree::Step step = path_.back();
    path_.pop_back();
    Children children = Children::of(*step.branch, step.fences.lower);
    children.splice(step.index, count, replacement);
    replaced_.push_back(step.branch);
    if (path_.empty()) return make_root(std::move(children), step.branch->level());
    count = absorb_sibling(path_.back(), children) ? 2 : 1;
    replacement = make_branches(step.branch->level(), children);
  }
  top_ = replacement.live[0];
}

// If `children` are too few for a branch, it adds those of a neighbour that is in memory, and
// points `parent` at the first of the two.
bool BranchEdit::absorb_sibling(LiveTree::Step& parent, Children& children) {
  const Node& node = parent.branch->node();
  if (node.size() == 1 || (children.live.size() > 1 &&
                           node_size<NodeRef>(children.entries) >= kInnerNodeCapacity / 4)) {
    return false;
  }
  const std::size_t index = parent.index == 0 ? 1 : parent.index - 1;
  auto* sibling = static_cast<Branch*>(parent.branch->child(index));
  if (sibling == nullptr) return false;
  children.splice(index < parent.index ? 0 : children.live.size(), 0,
                  Children::of(*sibling, parent.fences.of_child(node, index).lower));
  replaced_.push_back(sibling);
  outdate(sibling->ref);
  parent.index = std::min(parent.index, index);
  return true;
}

Children BranchEdit::make_branches(unsigned level, const Children& children) {
  Children branches;
  std::size_t first = 0;
  for (const auto part : split_into_nodes<NodeRef>(children.entries)) {
    made_.push_back(children.make_branch(tree_.storage().pool, level, {}, first, part.size()));
    branches.entries.push_back({part.front().separator, {}});
    branches.live.push_back(made_.back().get());
    first += part.size();
  }
  return branches;
}

// `children` are those of the root, at `level`. The tree grows or loses a level here.
void BranchEdit::make_root(Children children, unsigned level) {
  if (children.live.size() > 1 || level == 1) {
    do {
      children = make_branches(level++, children);
    } while (children.live.size() > 1);
  }
  top_ = children.live[0];
}

void BranchEdit::apply() {
  for (const Shared<Segment>& segment : fresh_) tree_.adopt(segment);
  for (std::unique_ptr<Branch>& branch : made_) tree_.adopt(std::move(branch));
  for (const LiveTree::Step& step : path_) step.branch->ref = {};
  if (path_.empty()) {
    tree_.set_root(static_cast<Branch*>(top_));
  } else {
    path_.back().branch->set_child(path_.back().index, top_);
  }
  for (Branch* branch : replaced_) tree_.retire(*branch);
  for (Segment* segment : old_) tree_.retire(*segment);
}

}  // namespace deltaleaf::internal

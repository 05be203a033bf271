// How a flush's result enters the tree, with the splits and merges of branches that follow.

#include "tree/live_tree.h"

namespace deltaleaf::internal {

void LiveTree::Children::splice(std::size_t first, std::size_t count, const Children& replacement) {
  const auto splice_in = [&](auto& into, const auto& from) {
    const auto begin = into.begin() + static_cast<std::ptrdiff_t>(first);
    into.insert(into.erase(begin, begin + static_cast<std::ptrdiff_t>(count)), from.begin(),
                from.end());
  };
  splice_in(entries, replacement.entries);
  splice_in(live, replacement.live);
}

void LiveTree::release(NodeRef& ref, std::vector<Run>& released) const {
  if (!ref.exists()) return;
  released.push_back({ref.address, 1});
  storage_.cache.erase(NodeId::of(ref));
  ref = {};
}

void LiveTree::replace(std::span<Segment* const> old, std::span<Segment* const> fresh,
                       std::vector<Run>& released) {
  std::vector<Step> path = path_to(old.front()->fences().lower);
  for (const Step& step : path) release(step.branch->ref, released);
  Children replacement;
  for (Segment* segment : fresh) {
    adopt(*segment);
    queue_.update(*segment);
    newest_flushed_ = std::max(newest_flushed_, segment->flushed());
    replacement.entries.push_back({segment->fences().lower, segment->ref});
    replacement.live.push_back(segment);
  }
  rebuild(std::move(path), old.size(), std::move(replacement), released);
  for (Segment* segment : old) {
    // Readers may still be looking at the segment's own reference.
    NodeRef twig = segment->ref;
    release(twig, released);
    retire(*segment);
  }
}

// Builds new branches upward, until one child can take the place of one. That is a single store, so
// readers see all of the change or none.
void LiveTree::rebuild(std::vector<Step> path, std::size_t count, Children replacement,
                       std::vector<Run>& released) {
  std::vector<Branch*> outdated;
  while (true) {
    const Step step = path.back();
    path.pop_back();
    if (count == 1 && replacement.live.size() == 1) {
      step.branch->set_child(step.index, replacement.live[0]);
      break;
    }
    Children children = children_of(*step.branch, step.fences.lower);
    children.splice(step.index, count, replacement);
    outdated.push_back(step.branch);
    if (path.empty()) {
      set_root(std::move(children), step.branch->level());
      break;
    }
    count = absorb_sibling(path.back(), children, outdated) ? 2 : 1;
    replacement = make_branches(step.branch->level(), children);
  }
  for (Branch* branch : outdated) {
    release(branch->ref, released);
    retire(*branch);
  }
}

// If `children` are too few for a branch, it adds those of a neighbour, and points `parent` at the
// first of the two.
bool LiveTree::absorb_sibling(Step& parent, Children& children, std::vector<Branch*>& outdated) {
  const Node& node = parent.branch->node();
  if (node.size() == 1 || (children.live.size() > 1 &&
                           node_size<NodeRef>(children.entries) >= kInnerNodeCapacity / 4)) {
    return false;
  }
  const std::size_t index = parent.index == 0 ? 1 : parent.index - 1;
  const Result<LiveNode*> loaded = load_child(*parent.branch, index, parent.fences);
  // A small branch is still a sound one. Whoever needs the neighbour will hear of the failure.
  if (!loaded) return false;
  auto* sibling = static_cast<Branch*>(*loaded);
  children.splice(index < parent.index ? 0 : children.live.size(), 0,
                  children_of(*sibling, parent.fences.of_child(node, index).lower));
  outdated.push_back(sibling);
  parent.index = std::min(parent.index, index);
  return true;
}

LiveTree::Children LiveTree::make_branches(unsigned level, const Children& children) {
  Children branches;
  std::span<LiveNode* const> live = children.live;
  for (const auto part : split_into_nodes<NodeRef>(children.entries)) {
    branches.entries.push_back({part.front().separator, {}});
    branches.live.push_back(make_branch(level, {}, part, live.first(part.size())));
    live = live.subspan(part.size());
  }
  return branches;
}

// `children` are those of the root, at `level`. The tree grows or loses a level here.
void LiveTree::set_root(Children children, unsigned level) {
  if (children.live.size() > 1 || level == 1) {
    do {
      children = make_branches(level++, children);
    } while (children.live.size() > 1);
  }
  root_.store(static_cast<Branch*>(children.live[0]), std::memory_order_release);
}

}  // namespace deltaleaf::internal

#include "tree/live/live_tree.h"

#include <algorithm>
#include <mutex>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

std::size_t footprint(const Branch& branch) {
  return Pool::footprint(&branch) + Pool::footprint(&branch.node());
}

std::size_t twig_footprint(const Segment& segment) {
  const Node* twig = segment.unwritten_twig();
  return twig == nullptr ? 0 : Pool::footprint(twig);
}

}  // namespace

Status LiveTree::open(const TreeRoot& root) {
  const Entry<NodeRef> empty_twig;
  Result<Shared<const Node>> node =
      root.node.exists() ? read_inner_node(storage_, root.node, root.level)
                         : make_inner_node<NodeRef>(storage_.pool, {}, {&empty_twig, 1});
  DELTALEAF_TRY(node);
  const std::lock_guard lock(latch_);
  set_root(adopt(Branch::create(storage_.pool, root.node.exists() ? root.level : 1, root.node,
                                std::move(*node))));
  leaves_ = root.leaves;
  page_bytes_ = root.page_bytes;
  return {};
}

void LiveTree::close() {
  {
    const std::lock_guard lock(latch_);
    if (Branch* root = root_.exchange(nullptr)) retire_subtree(*root);
  }
  storage_.reclaimer.collect_all();
}

Status LiveTree::load_path(std::string_view key) {
  Shared<const Node> node;
  while (true) {
    std::unique_lock lock(latch_);
    const Step step = path_to(key).back();
    const unsigned level = step.branch->level() - 1;
    if (level == 0) return {};
    const auto ref = step.branch->node().child<NodeRef>(step.index);
    if (node && node->id() == NodeId::of(ref)) {
      step.branch->set_child(step.index, adopt(Branch::create(storage_.pool, level, ref, node)));
      continue;
    }
    const Epochs::Guard blocks = storage_.reclaimer.protect_blocks();
    lock.unlock();
    Result<Shared<const Node>> read = read_inner_node(storage_, ref, level);
    DELTALEAF_TRY(read);
    node = std::move(*read);
  }
}

Result<std::size_t> LiveTree::load_paths(Fences range, std::size_t most) {
  std::size_t twigs = 0;
  for (std::string key(range.lower); twigs <= most;) {
    DELTALEAF_TRY(load_path(key));
    const std::lock_guard lock(latch_);
    const Step step = path_to(key).back();
    if (step.branch->level() != 1) continue;
    const Node& node = step.branch->node();
    const bool is_last = step.fences.covers({step.fences.lower, range.upper});
    twigs +=
        (is_last && !range.upper.empty() ? node.child_for(range.upper, true) + 1 : node.size()) -
        step.index;
    if (is_last) break;
    key = step.fences.upper;
  }
  return twigs;
}

Result<std::string> LiveTree::end_of_twigs(std::string_view key, std::size_t most) {
  while (true) {
    DELTALEAF_TRY(load_path(key));
    const std::lock_guard lock(latch_);
    const Step step = path_to(key).back();
    if (step.branch->level() != 1) continue;
    const Node& node = step.branch->node();
    return std::string(
        step.fences.of_child(node, std::min(step.index + most, node.size()) - 1).upper);
  }
}

void LiveTree::append_range(Segment& segment, Sequence sequence, Fences range) {
  segment.append_range(storage_.pool, sequence, range);
  queue_.update(segment);
}

void LiveTree::load_neighbours(std::string_view key) {
  std::vector<std::string> neighbours;
  {
    const std::lock_guard lock(latch_);
    for (const Step& step : path_to(key)) {
      const Node& node = step.branch->node();
      if (step.branch->level() == 1 || node.size() == 1) continue;
      const std::size_t index = step.index == 0 ? 1 : step.index - 1;
      if (step.branch->child(index) != nullptr) continue;
      neighbours.emplace_back(step.fences.of_child(node, index).lower);
    }
  }
  // A small branch is still a sound one. Whoever needs the neighbour will hear of the failure.
  for (const std::string& neighbour : neighbours) static_cast<void>(load_path(neighbour));
}

std::vector<LiveTree::Step> LiveTree::path_to(std::string_view key) const {
  std::vector<Step> path;
  Fences fences;
  for (Branch* branch = root_.load(); branch != nullptr;) {
    const std::size_t index = branch->node().child_for(key);
    path.push_back({branch, index, fences});
    fences = fences.of_child(branch->node(), index);
    branch = branch->level() == 1 ? nullptr : static_cast<Branch*>(branch->child(index));
  }
  return path;
}

Segment& LiveTree::segment_at(const Step& step, std::size_t index) {
  Branch& branch = *step.branch;
  if (branch.child(index) == nullptr) {
    branch.set_child(
        index, adopt(Segment::create(storage_.pool, step.fences.of_child(branch.node(), index),
                                     branch.node().child<NodeRef>(index))));
  }
  return *static_cast<Segment*>(branch.child(index));
}

LiveTree::Siblings LiveTree::siblings_of(const Segment& segment) {
  const Step step = path_to(segment.fences().lower).back();
  Siblings siblings;
  if (step.index > 0) siblings.left = &segment_at(step, step.index - 1);
  if (step.index + 1 < step.branch->node().size())
    siblings.right = &segment_at(step, step.index + 1);
  return siblings;
}

void LiveTree::hold_leaf(Segment& segment, Shared<const Node> leaf) {
  const auto is_it = [&](const Shared<const Node>& held) { return held->id() == leaf->id(); };
  if (std::ranges::any_of(segment.held_leaves, is_it)) return;
  const std::size_t bytes = Pool::footprint(leaf.get());
  NodeCache::keep_while_held(*leaf);
  segment.held_leaves.push_back(std::move(leaf));
  segment.held_bytes += bytes;
  queue_.count_held(bytes);
  queue_.update(segment);
}

TreeRoot LiveTree::stored_root() const {
  return {root().ref, root().level(), leaves_, page_bytes_};
}

void LiveTree::count_leaves(std::int64_t leaves, std::int64_t page_bytes) {
  leaves_ += static_cast<std::uint64_t>(leaves);
  page_bytes_ += static_cast<std::uint64_t>(page_bytes);
}

LiveTree::Saved LiveTree::save() {
  const std::lock_guard lock(latch_);
  Saved saved{.root = stored_root(), .newest_flushed = newest_flushed_};
  copy_into(saved, root());
  for (Segment* segment : saved.segments) segment->saved = true;
  return saved;
}

Branch* LiveTree::copy_into(Saved& saved, const Branch& branch) {
  Branch* copy = saved.branches
                     .emplace_back(Branch::create(storage_.pool, branch.level(), branch.ref,
                                                  Shared<const Node>(&branch.node())))
                     .get();
  for (std::size_t i = 0; i < branch.node().size(); ++i) {
    LiveNode* child = branch.child(i);
    if (child == nullptr) continue;
    if (branch.level() > 1) {
      copy->set_child(i, copy_into(saved, *static_cast<Branch*>(child)));
    } else if (auto* segment = static_cast<Segment*>(child); !segment->deltas.empty()) {
      copy->set_child(i, saved.segments.emplace_back(segment));
    }
  }
  return copy;
}

void LiveTree::restore(Saved saved) {
  const std::lock_guard lock(latch_);
  retire_subtree(*root_.exchange(saved.branches.front().get()));
  for (std::unique_ptr<Branch>& branch : saved.branches) adopt(std::move(branch));
  for (Segment* segment : saved.segments) {
    segment->saved = segment->claimed = false;
    enter(*segment);
  }
  leaves_ = saved.root.leaves;
  page_bytes_ = saved.root.page_bytes;
  newest_flushed_ = saved.newest_flushed;
}

void LiveTree::forget(const Saved& saved) {
  const std::lock_guard lock(latch_);
  for (Segment* segment : saved.segments) {
    segment->saved = false;
    if (!segment->in_tree) storage_.reclaimer.retire_shared(segment);
  }
}

Branch* LiveTree::adopt(std::unique_ptr<Branch> branch) {
  node_bytes_ += footprint(*branch);
  branch_bytes_ += footprint(*branch);
  return branch.release();
}

Segment* LiveTree::adopt(Shared<Segment> segment) {
  Segment* const adopted = segment.leak();
  enter(*adopted);
  return adopted;
}

void LiveTree::enter(Segment& segment) {
  segment.in_tree = true;
  node_bytes_ += Pool::footprint(&segment) + twig_footprint(segment);
  unwritten_twig_bytes_ += twig_footprint(segment);
  newest_flushed_ = std::max(newest_flushed_, segment.flushed());
  queue_.update(segment);
}

void LiveTree::retire(Segment& segment) {
  segment.in_tree = false;
  segments_retired_ += 1;
  queue_.remove(segment);
  node_bytes_ -= Pool::footprint(&segment) + twig_footprint(segment);
  unwritten_twig_bytes_ -= twig_footprint(segment);
  if (!segment.saved) storage_.reclaimer.retire_shared(&segment);
}

void LiveTree::retire(Branch& branch) {
  node_bytes_ -= footprint(branch);
  branch_bytes_ -= footprint(branch);
  storage_.reclaimer.retire(&branch);
}

void LiveTree::twig_written(Segment& segment, const NodeRef& ref) {
  node_bytes_ -= twig_footprint(segment);
  unwritten_twig_bytes_ -= twig_footprint(segment);
  storage_.reclaimer.retire_shared(segment.twig_written(ref));
}

void LiveTree::retire_subtree(Branch& branch) {
  for (std::size_t i = 0; i < branch.node().size(); ++i) {
    LiveNode* child = branch.child(i);
    if (child == nullptr) continue;
    if (branch.level() == 1) {
      retire(*static_cast<Segment*>(child));
    } else {
      retire_subtree(*static_cast<Branch*>(child));
    }
  }
  retire(branch);
}

}  // namespace deltaleaf::internal

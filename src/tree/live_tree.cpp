// Routing to segments, and the books on what is in memory.

#include "tree/live_tree.h"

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

// A larger buffer would rewrite its leaves whole all the same, and only take longer to sort.
std::size_t segment_limit(const Pool& pool) {
  return std::clamp(pool.capacity() / 8, 64 * kKiB, 4 * kMiB);
}

}  // namespace

LiveTree::LiveTree(const Storage& storage)
    : storage_(storage), queue_(storage.pool, segment_limit(storage.pool)) {}

LiveTree::~LiveTree() {
  if (Branch* root = root_.load()) retire_subtree(*root);
  storage_.reclaimer.collect();
}

Result<Shared<const Node>> LiveTree::read_root(const TreeRoot& root) const {
  if (root.node.exists()) return read_inner_node(storage_, root.node, root.level);
  const Entry<NodeRef> empty_twig;
  return make_inner_node<NodeRef>(storage_.pool, {}, {&empty_twig, 1});
}

void LiveTree::reset(const TreeRoot& root, Shared<const Node> node) {
  const std::lock_guard lock(latch_);
  Branch* fresh = Branch::create(storage_.pool, root.node.exists() ? root.level : 1, root.node,
                                 std::move(node));
  node_bytes_ += footprint(*fresh);
  if (Branch* old = root_.exchange(fresh)) retire_subtree(*old);
  leaves_ = root.leaves;
  page_bytes_ = root.page_bytes;
}

std::vector<LargeValueRef> LiveTree::pending_large_values() {
  std::vector<LargeValueRef> values;
  const std::lock_guard lock(latch_);
  queue_.for_each([&](const Segment& segment) {
    DeltaBuffer::Reader reader(segment.deltas);
    for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
      if (delta.record.kind != Kind::put_large) continue;
      values.push_back(LargeValueRef::decode(delta.record.value));
    }
  });
  return values;
}

TreeRoot LiveTree::stored_root() const {
  return {root().ref, root().level(), leaves_, page_bytes_};
}

void LiveTree::count_leaves(std::int64_t leaves, std::int64_t page_bytes) {
  leaves_ += static_cast<std::uint64_t>(leaves);
  page_bytes_ += static_cast<std::uint64_t>(page_bytes);
}

Result<Segment*> LiveTree::segment_for(std::string_view key) {
  Branch* branch = root_.load(std::memory_order_relaxed);
  while (true) {
    const std::size_t index = branch->node().child_for(key);
    LiveNode* child = branch->child(index);
    if (child == nullptr) [[unlikely]] {
      const Result<LiveNode*> loaded = load_child(*branch, index, path_to(key).back().fences);
      DELTALEAF_TRY(loaded);
      child = *loaded;
    }
    if (branch->level() == 1) return static_cast<Segment*>(child);
    branch = static_cast<Branch*>(child);
  }
}

// As far down as the branches are in memory.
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

// `fences` are the branch's.
Result<LiveNode*> LiveTree::load_child(Branch& branch, std::size_t index, Fences fences) {
  if (LiveNode* child = branch.child(index)) return child;
  const auto ref = branch.node().child<NodeRef>(index);
  LiveNode* child = nullptr;
  if (branch.level() == 1) {
    Segment* segment = Segment::create(storage_.pool, fences.of_child(branch.node(), index), ref);
    adopt(*segment);
    child = segment;
  } else {
    Result<Shared<const Node>> node = read_inner_node(storage_, ref, branch.level() - 1);
    DELTALEAF_TRY(node);
    Branch* below = Branch::create(storage_.pool, branch.level() - 1, ref, std::move(*node));
    node_bytes_ += footprint(*below);
    child = below;
  }
  branch.set_child(index, child);
  return child;
}

Result<LiveTree::Siblings> LiveTree::siblings_of(const Segment& segment) {
  const Step step = path_to(segment.fences().lower).back();
  Siblings siblings;
  for (const std::size_t index : {step.index - 1, step.index + 1}) {
    if (index >= step.branch->node().size()) continue;
    const Result<LiveNode*> child = load_child(*step.branch, index, step.fences);
    DELTALEAF_TRY(child);
    (index < step.index ? siblings.left : siblings.right) = static_cast<Segment*>(*child);
  }
  return siblings;
}

void LiveTree::hold_leaf(Segment& segment, Shared<const Node> leaf) {
  const auto is_it = [&](const Shared<const Node>& held) { return held->id() == leaf->id(); };
  if (std::ranges::any_of(segment.held_leaves, is_it)) return;
  const std::size_t bytes = Pool::footprint(leaf.get());
  segment.held_leaves.push_back(std::move(leaf));
  segment.held_bytes += bytes;
  queue_.count_held(bytes);
  queue_.update(segment);
}

Branch* LiveTree::make_branch(unsigned level, const NodeRef& ref,
                              std::span<const Entry<NodeRef>> entries,
                              std::span<LiveNode* const> live) {
  Branch* branch =
      Branch::create(storage_.pool, level, ref, make_inner_node(storage_.pool, {}, entries));
  for (std::size_t i = 0; i < live.size(); ++i) branch->set_child(i, live[i]);
  node_bytes_ += footprint(*branch);
  return branch;
}

LiveTree::Children LiveTree::children_of(const Branch& branch, std::string_view lower) {
  Children children{entries_of<NodeRef>(branch.node(), lower), {}};
  for (std::size_t i = 0; i < children.entries.size(); ++i) {
    children.live.push_back(branch.child(i));
    if (children.live[i] != nullptr) children.entries[i].ref = children.live[i]->ref;
  }
  return children;
}

void LiveTree::adopt(const Segment& segment) {
  node_bytes_ += Pool::footprint(&segment) + twig_footprint(segment);
  unwritten_twig_bytes_ += twig_footprint(segment);
}

void LiveTree::retire(Segment& segment) {
  queue_.remove(segment);
  node_bytes_ -= Pool::footprint(&segment) + twig_footprint(segment);
  unwritten_twig_bytes_ -= twig_footprint(segment);
  storage_.reclaimer.retire(&segment);
}

void LiveTree::retire(Branch& branch) {
  node_bytes_ -= footprint(branch);
  storage_.reclaimer.retire(&branch);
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

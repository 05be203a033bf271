// How the changed inner nodes reach the device, and leave memory.

#include <mutex>

#include "base/errors.h"
#include "tree/live_tree.h"

namespace deltaleaf::internal {

// Writers go on meanwhile. They add only deltas and unchanged nodes, and so change nothing here.
Result<TreeRoot> LiveTree::write_out() {
  DELTALEAF_TRY(write_branch(*root_.load()));

  std::unique_lock lock(latch_);
  std::vector<Branch*> branches;
  std::vector<Segment*> segments;
  root_.store(prune(*root_.load(), true, branches, segments), std::memory_order_release);
  for (Branch* branch : branches) retire(*branch);
  for (Segment* segment : segments) retire(*segment);
  const TreeRoot root = stored_root();
  lock.unlock();
  storage_.reclaimer.collect();
  return root;
}

Status LiveTree::write_branch(Branch& branch) {
  if (branch.ref.exists()) return {};
  for (std::size_t i = 0; i < branch.node().size(); ++i) {
    LiveNode* child = branch.child(i);
    if (child == nullptr) continue;
    DELTALEAF_TRY(branch.level() == 1 ? write_twig(*static_cast<Segment*>(child))
                                      : write_branch(*static_cast<Branch*>(child)));
  }
  const Result<NodeRef> ref =
      write_inner_node<NodeRef>(storage_, branch.level(), children_of(branch, {}).entries);
  DELTALEAF_TRY(ref);
  const Run block{ref->address, 1};
  storage_.space.update({&block, 1}, {});
  const std::lock_guard lock(latch_);
  branch.ref = *ref;
  return {};
}

Status LiveTree::write_twig(Segment& segment) {
  const Node* twig = segment.unwritten_twig();
  if (twig == nullptr) return {};
  const std::vector<Entry<LeafRef>> entries = entries_of<LeafRef>(*twig, {});
  Result<NodeRef> ref = write_inner_node<LeafRef>(storage_, 0, entries);
  DELTALEAF_TRY(ref);
  ref->flushed = segment.flushed();
  const Run block{ref->address, 1};
  storage_.space.update({&block, 1}, {});
  storage_.cache.insert(make_inner_node<LeafRef>(storage_.pool, NodeId::of(*ref), entries));

  const std::lock_guard lock(latch_);
  node_bytes_ -= Pool::footprint(twig);
  unwritten_twig_bytes_ -= Pool::footprint(twig);
  storage_.reclaimer.retire_shared(segment.twig_written(*ref));
  return {};
}

// Returns what takes the branch's place: itself, a copy with fewer children in memory, or null.
Branch* LiveTree::prune(Branch& branch, bool is_root, std::vector<Branch*>& branches,
                        std::vector<Segment*>& segments) {
  Children children = children_of(branch, {});
  bool changed = false;
  bool needed = is_root;
  for (LiveNode*& child : children.live) {
    if (child == nullptr) continue;
    LiveNode* const before = child;
    if (branch.level() > 1) {
      child = prune(*static_cast<Branch*>(child), false, branches, segments);
    } else if (auto* segment = static_cast<Segment*>(child); segment->deltas.empty()) {
      segments.push_back(segment);
      child = nullptr;
    }
    changed = changed || child != before;
    needed = needed || child != nullptr;
  }
  if (needed && !changed) return &branch;
  branches.push_back(&branch);
  return needed ? make_branch(branch.level(), branch.ref, children.entries, children.live)
                : nullptr;
}

}  // namespace deltaleaf::internal

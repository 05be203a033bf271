#include "tree/live/node_writer.h"

#include <mutex>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

class NodeWriter {
 public:
  explicit NodeWriter(LiveTree& tree) : tree_(tree), storage_(tree.storage()) {}

  Status write(Branch& branch) {
    if (branch.ref.exists()) return {};
    for (std::size_t i = 0; i < branch.node().size(); ++i) {
      LiveNode* child = branch.child(i);
      if (child == nullptr) continue;
      DELTALEAF_TRY(branch.level() == 1 ? write(*static_cast<Segment*>(child))
                                        : write(*static_cast<Branch*>(child)));
    }
    const Result<NodeRef> ref =
        write_inner_node<NodeRef>(storage_, branch.level(), Children::of(branch, {}).entries);
    DELTALEAF_TRY(ref);
    // Snapshots read through the live branches, and so need no stored one.
    const Run block{ref->address, 1};
    storage_.space.add_to_tree({&block, 1}, Sequence::newest);
    const std::lock_guard lock(tree_.latch());
    branch.ref = *ref;
    return {};
  }

  // It takes the latch for one branch at a time. Without a parent, the branch is the root.
  void prune(Branch& branch, Branch* parent, std::size_t index) {
    for (std::size_t i = 0; branch.level() > 1 && i < branch.node().size(); ++i) {
      if (LiveNode* child = branch.child(i)) prune(*static_cast<Branch*>(child), &branch, i);
    }
    const std::lock_guard lock(tree_.latch());
    Children children = Children::of(branch, {});
    std::vector<LiveNode*> idle;
    for (LiveNode*& child : children.live) {
      if (child != nullptr && is_idle(*child, branch.level() - 1)) {
        idle.push_back(std::exchange(child, nullptr));
      }
    }
    if (idle.empty()) return;
    Branch* smaller = tree_.adopt(
        children.make_branch(storage_.pool, branch.level(), branch.ref, 0, children.live.size()));
    if (parent == nullptr) {
      tree_.set_root(smaller);
    } else {
      parent->set_child(index, smaller);
    }
    for (LiveNode* child : idle) {
      if (branch.level() == 1) {
        tree_.retire(*static_cast<Segment*>(child));
      } else {
        tree_.retire(*static_cast<Branch*>(child));
      }
    }
    tree_.retire(branch);
  }

 private:
  [[nodiscard]] bool is_idle(const LiveNode& node, unsigned level) const {
    if (level == 0) return static_cast<const Segment&>(node).deltas.empty();
    // A load does not come back to the branches that it has passed.
    if (!storage_.state.in_overhaul() &&
        tree_.branch_bytes() <= storage_.pool.plan().kept_branches())
      return false;
    const auto& branch = static_cast<const Branch&>(node);
    for (std::size_t i = 0; i < branch.node().size(); ++i) {
      if (branch.child(i) != nullptr) return false;
    }
    return true;
  }

  Status write(Segment& segment) {
    const Node* twig = segment.unwritten_twig();
    if (twig == nullptr) return {};
    const std::vector<Entry<LeafRef>> entries = entries_of<LeafRef>(*twig, {});
    Result<NodeRef> ref = write_inner_node<LeafRef>(storage_, 0, entries);
    DELTALEAF_TRY(ref);
    ref->flushed = segment.flushed();
    storage_.cache.insert(make_inner_node<LeafRef>(storage_.pool, NodeId::of(*ref), entries));
    const Run block{ref->address, 1};
    storage_.space.add_to_tree({&block, 1}, segment.flushed());
    const std::lock_guard lock(tree_.latch());
    tree_.twig_written(segment, *ref);
    return {};
  }

  LiveTree& tree_;
  const Storage& storage_;
};

}  // namespace

Result<TreeRoot> write_inner_nodes(LiveTree& tree) {
  NodeWriter writer(tree);
  DELTALEAF_TRY(writer.write(tree.changeable_root()));
  writer.prune(tree.changeable_root(), nullptr, 0);
  tree.storage().reclaimer.collect();
  const std::lock_guard lock(tree.latch());
  return tree.stored_root();
}

}  // namespace deltaleaf::internal

#include "tree/read/inner_walk.h"

namespace deltaleaf::internal {

Status InnerWalk::run() {
  const Storage& storage = path_.storage;
  const Epochs::Guard blocks = storage.reclaimer.protect_blocks();
  {
    const Epochs::Guard memory = storage.reclaimer.protect_memory();
    if (storage.state.refuses_reads()) return storage.state.why_closed();
    walk_live(path_.tree.root(), {});
  }
  for (const Subtree& subtree : subtrees_) {
    const Fences fences{subtree.lower, subtree.upper};
    DELTALEAF_TRY(subtree.node ? walk_children(*subtree.node, 0, fences)
                               : walk_stored(subtree.ref, subtree.level, fences));
  }
  return {};
}

void InnerWalk::walk_live(const Branch& branch, Fences fences) {
  const Node& node = branch.node();
  const unsigned level = branch.level() - 1;
  for (std::size_t i = node.child_for(range_.lower); i < node.size(); ++i) {
    const Fences own = fences.of_child(node, i);
    if (!range_.below_upper(own.lower)) break;
    const LiveNode* live = branch.child(i);
    if (live != nullptr && level != 0) {
      walk_live(*static_cast<const Branch*>(live), own);
      continue;
    }
    auto ref = node.child<NodeRef>(i);
    const Node* unwritten = nullptr;
    if (const auto* segment = static_cast<const Segment*>(live)) {
      if (!segment->deltas.empty()) visitor_.segment(*segment);
      unwritten = segment->unwritten_twig();
      if (unwritten == nullptr) ref = segment->ref;
    }
    if (unwritten != nullptr || (ref.exists() && visitor_.enters(ref, level, own))) {
      subtrees_.push_back({std::string(own.lower), std::string(own.upper), level, ref,
                           Shared<const Node>(unwritten)});
    }
  }
}

Status InnerWalk::walk_stored(const NodeRef& ref, unsigned level, Fences fences) {
  Shared<const Node> node = path_.storage.cache.hold(NodeId::of(ref));
  if (!node || !node->is_inner()) {
    Result<Shared<const Node>> read = read_inner_node(path_.storage, ref, level);
    DELTALEAF_TRY(read);
    node = std::move(*read);
    path_.storage.cache.insert(node);
  }
  return walk_children(*node, level, fences);
}

Status InnerWalk::walk_children(const Node& node, unsigned level, Fences fences) {
  for (std::size_t i = node.child_for(range_.lower); i < node.size(); ++i) {
    const Fences own = fences.of_child(node, i);
    if (!range_.below_upper(own.lower)) break;
    if (level == 0) {
      visitor_.leaf(node.child<LeafRef>(i), own, fences);
    } else if (const auto ref = node.child<NodeRef>(i);
               ref.exists() && visitor_.enters(ref, level - 1, own)) {
      DELTALEAF_TRY(walk_stored(ref, level - 1, own));
    }
  }
  return {};
}

}  // namespace deltaleaf::internal

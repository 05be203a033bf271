#include "tree/flush/installer.h"

#include <algorithm>

#include "base/errors.h"
#include "tree/flush/twig_log_writer.h"
#include "tree/live/branch_edit.h"
#include "tree/live/leftovers.h"

namespace deltaleaf::internal {

Result<Installer::Twig> Installer::twig_of(const Segment& segment) {
  if (const Node* twig = segment.unwritten_twig()) return Twig{Shared<const Node>(twig), true};
  if (!segment.ref.exists()) return Twig{};
  if (Shared<const Node> twig = storage_.cache.hold(NodeId::of(segment.ref))) {
    return Twig{std::move(twig), true};
  }
  Result<Shared<const Node>> twig = read_inner_node(storage_, segment.ref, 0);
  DELTALEAF_TRY(twig);
  return Twig{std::move(*twig), false};
}

Fences Installer::fences_of(const Parts& parts, std::size_t index, Fences whole) {
  return {index == 0 ? whole.lower : parts[index].front().separator,
          index + 1 == parts.size() ? whole.upper : parts[index + 1].front().separator};
}

// A device that has no run of extents left for a log may still have a block for the twig.
Result<NodeRef> Installer::write_twig(std::span<const Entry<LeafRef>> leaves, NewLog log) {
  if (log != NewLog::none) {
    Result<NodeRef> ref =
        write_twig_with_room(storage_, leaves, logs_.new_log(leaves, log), logs_.drains_often());
    if (!failed_with(ref.status(), ErrorCode::no_space)) return ref;
  }
  return write_inner_node(storage_, 0, leaves);
}

Result<Installer::Segments> Installer::make_segments(const Parts& parts, Fences fences,
                                                     Sequence flushed, Twigs twigs,
                                                     LeafUpdate& update) {
  Segments segments;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    NodeRef ref;
    Shared<const Node> unwritten;
    if (!parts[i].empty() && twigs.are_written) {
      const Result<NodeRef> written = write_twig(parts[i], twigs.logs);
      DELTALEAF_TRY(written);
      ref = *written;
      update.added.push_back(ref.run());
      if (twigs.are_cached) {
        storage_.cache.insert(make_inner_node(storage_.pool, NodeId::of(ref), parts[i]));
      }
    } else if (!parts[i].empty()) {
      unwritten = make_inner_node(storage_.pool, {}, parts[i]);
    }
    ref.flushed = flushed;
    segments.push_back(
        Segment::create(storage_.pool, fences_of(parts, i, fences), ref, std::move(unwritten)));
  }
  return segments;
}

bool Installer::install(std::span<SegmentClaim> old, const Segments& fresh, LeafUpdate& update) {
  const Sequence through = fresh.front()->flushed();
  std::vector<Segment*> replaced;
  std::vector<History::Passing> passing;
  for (const SegmentClaim& segment : old) {
    replaced.push_back(&*segment);
    if (!segment->ref.log.empty()) update.outdated.push_back(NodeId::of_summary(segment->ref));
    if (auto past = history_.prepare(*segment, through)) passing.push_back(std::move(*past));
  }
  const Sequence flushed_before = replaced.front()->flushed();
  Leftovers leftovers(storage_.pool, replaced, fresh);
  // Most are copied before writers have to wait.
  leftovers.copy();
  // Until their blocks are in the tree, no other flush may take the new segments and release them.
  for (const Shared<Segment>& segment : fresh) segment->claimed = true;
  {
    const std::lock_guard lock(tree_.latch());
    // Another flush may have split their branch between them.
    if (old.size() == 2 && tree_.siblings_of(*old[0]).right != &*old[1]) return false;
    leftovers.copy();
    BranchEdit edit(tree_, replaced, fresh);
    for (const NodeRef& node : edit.outdated()) {
      update.released.push_back(node.run());
      update.outdated.push_back(NodeId::of(node));
    }
    for (SegmentClaim& segment : old) segment.segment_replaced();
    storage_.state.irreversibly([&] {
      for (const History::Passing& past : passing) history_.keep(past);
      edit.apply();
    });
    tree_.count_leaves(update.leaf_change, update.page_byte_change);
  }
  storage_.space.add_to_tree(update.added, through);
  // The deltas that a past segment keeps may name any of these.
  storage_.space.add_to_tree(update.large_values, flushed_before);
  storage_.space.release(update.released, through);
  {
    const std::lock_guard lock(tree_.latch());
    for (const Shared<Segment>& segment : fresh) tree_.queue().unclaim(*segment);
  }
  for (const NodeId& node : update.outdated) storage_.cache.erase(node);
  storage_.reclaimer.collect();
  return true;
}

}  // namespace deltaleaf::internal

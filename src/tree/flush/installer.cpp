#include "tree/flush/installer.h"

#include <algorithm>

#include "base/errors.h"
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

Result<Installer::Segments> Installer::make_segments(const Parts& parts, Fences fences,
                                                     Sequence flushed, Twigs twigs,
                                                     LeafUpdate& update) {
  Segments segments;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    NodeRef ref;
    Shared<const Node> unwritten;
    if (!parts[i].empty() && twigs != Twigs::stay_in_memory) {
      const Result<NodeRef> written = write_inner_node(storage_, 0, parts[i]);
      DELTALEAF_TRY(written);
      ref = *written;
      update.added.push_back({ref.address, 1});
      if (twigs == Twigs::are_written_and_cached) {
        storage_.cache.insert(make_inner_node(storage_.pool, NodeId::of(ref), parts[i]));
      }
    } else if (!parts[i].empty()) {
      unwritten = make_inner_node(storage_.pool, {}, parts[i]);
    }
    ref.flushed = flushed;
    const Fences own{i == 0 ? fences.lower : parts[i].front().separator,
                     i + 1 == parts.size() ? fences.upper : parts[i + 1].front().separator};
    segments.push_back(Segment::create(storage_.pool, own, ref, std::move(unwritten)));
  }
  return segments;
}

bool Installer::install(std::span<SegmentClaim> old, const Segments& fresh, LeafUpdate& update) {
  const Sequence through = fresh.front()->flushed();
  std::vector<Segment*> replaced;
  std::vector<History::Passing> passing;
  for (const SegmentClaim& segment : old) {
    replaced.push_back(&*segment);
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
      update.released.push_back({node.address, 1});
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

Result<bool> Installer::halve(SegmentClaim segment) {
  const Result<Twig> twig = twig_of(*segment);
  DELTALEAF_TRY(twig);
  if (!twig->node || twig->node->size() == 1) return false;
  LeafUpdate update{.entries = entries_of<LeafRef>(*twig->node, segment->fences().lower)};
  const std::span<const Entry<LeafRef>> leaves = update.entries;
  const Result<Segments> halves =
      make_segments({leaves.first(leaves.size() / 2), leaves.subspan(leaves.size() / 2)},
                    segment->fences(), segment->flushed(), Twigs::stay_in_memory, update);
  DELTALEAF_TRY(halves);
  return install({&segment, 1}, *halves, update);
}

Result<bool> Installer::set_apart(SegmentClaim& segment, std::string_view key, bool damaged) {
  const Result<Twig> twig = twig_of(*segment);
  DELTALEAF_TRY(twig);
  if (!twig->node || twig->node->size() == 1) return false;
  LeafUpdate update{.entries = entries_of<LeafRef>(*twig->node, segment->fences().lower)};
  const std::span<const Entry<LeafRef>> leaves = update.entries;
  const std::size_t index = twig->node->child_for(key);
  Parts parts{leaves.first(index), leaves.subspan(index, 1), leaves.subspan(index + 1)};
  std::erase_if(parts, [](auto part) { return part.empty(); });
  const Result<Segments> made =
      make_segments(parts, segment->fences(), segment->flushed(), Twigs::stay_in_memory, update);
  DELTALEAF_TRY(made);
  (*made)[index == 0 ? 0 : 1]->damaged = damaged;
  return install({&segment, 1}, *made, update);
}

Status Installer::isolate(SegmentClaim segment, std::optional<std::string_view> key) {
  const Result<bool> parted = key ? set_apart(segment, *key, true) : false;
  if (!parted || *parted) return parted.status();
  const std::lock_guard lock(tree_.latch());
  tree_.queue().mark_damaged(*segment);
  return {};
}

}  // namespace deltaleaf::internal

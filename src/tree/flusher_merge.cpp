// Joins a twig that has become small with a neighbour.

#include <mutex>

#include "base/errors.h"
#include "tree/flusher.h"
#include "tree/leftovers.h"

namespace deltaleaf::internal {
namespace {

std::size_t twig_size(const Segment& segment) {
  const Node* twig = segment.unwritten_twig();
  return twig != nullptr ? node_size<LeafRef>(entries_of<LeafRef>(*twig, {})) : segment.ref.bytes;
}

bool has_deltas_through(const Segment& segment, Sequence sequence) {
  return !segment.deltas.empty() && segment.deltas.oldest() <= sequence;
}

// The smaller neighbour that is free, if the two would leave their twig room to grow.
Segment* partner_of(const Segment& segment, LiveTree::Siblings siblings) {
  Segment* best = nullptr;
  for (Segment* sibling : {siblings.left, siblings.right}) {
    if (sibling == nullptr || sibling->claimed) continue;
    if (best == nullptr || twig_size(*sibling) < twig_size(*best)) best = sibling;
  }
  const std::size_t own = twig_size(segment);
  if (best == nullptr || own >= kInnerNodeCapacity / 3) return nullptr;
  return own == 0 || own + twig_size(*best) <= kInnerNodeCapacity * 3 / 4 ? best : nullptr;
}

}  // namespace

Status Flusher::merge_small_twigs(const std::string& key, Sequence horizon) {
  while (true) {
    const Result<bool> went_on = merge_pair(key, horizon);
    DELTALEAF_TRY(went_on);
    if (!*went_on) return {};
  }
}

// The joined twig has one flushed sequence, so each must first hold all its deltas up to that.
Result<bool> Flusher::merge_pair(const std::string& key, Sequence horizon) {
  std::unique_lock lock(tree_.latch());
  const Result<Segment*> small = tree_.segment_for(key);
  DELTALEAF_TRY(small);
  if ((*small)->claimed) return false;
  const Result<LiveTree::Siblings> siblings = tree_.siblings_of(**small);
  DELTALEAF_TRY(siblings);
  Segment* partner = partner_of(**small, *siblings);
  if (partner == nullptr) return false;
  const Sequence flushed = std::max((*small)->flushed(), partner->flushed());
  // During replay, a twig may be ahead of the deltas that its neighbour has been given so far.
  if (flushed > horizon) return false;

  for (Segment* behind : {*small, partner}) {
    if (!has_deltas_through(*behind, flushed)) continue;
    tree_.queue().claim(*behind);
    lock.unlock();
    DELTALEAF_TRY(flush_claimed(*behind, flushed, {}, true));
    return true;
  }
  tree_.queue().claim(**small);
  tree_.queue().claim(*partner);
  lock.unlock();
  Result<bool> joined =
      partner == siblings->left ? join(*partner, **small) : join(**small, *partner);
  if (!joined || !*joined) {
    lock.lock();
    tree_.queue().unclaim(**small);
    tree_.queue().unclaim(*partner);
  }
  return joined;
}

Result<bool> Flusher::join(Segment& left, Segment& right) {
  const std::array<Segment*, 2> old{&left, &right};
  std::vector<Shared<const Node>> twigs;
  LeafUpdate update;
  for (const Segment* segment : old) {
    Result<Twig> twig = twig_of(*segment);
    DELTALEAF_TRY(twig);
    if (!twig->node) continue;
    const auto entries = entries_of<LeafRef>(*twig->node, segment->fences().lower);
    update.entries.insert(update.entries.end(), entries.begin(), entries.end());
    twigs.push_back(std::move(twig->node));
  }
  if (node_size<LeafRef>(update.entries) > kInnerNodeCapacity) return false;
  Result<Segments> made =
      make_segments({update.entries}, {left.fences().lower, right.fences().upper},
                    std::max(left.flushed(), right.flushed()), false, false, update);
  DELTALEAF_TRY(made);
  {
    const std::lock_guard lock(tree_.latch());
    // Another flush may have split their branch between them.
    const Result<LiveTree::Siblings> siblings = tree_.siblings_of(left);
    if (!siblings || siblings->right != &right) return false;
    Segment* const joined = made->front().release();
    Leftovers(storage_.pool, old, {&joined, 1}).copy();
    tree_.replace(old, {&joined, 1}, update.released);
  }
  storage_.space.update({}, update.released);
  storage_.reclaimer.collect();
  return true;
}

}  // namespace deltaleaf::internal

#include "tree/flush/twig_joiner.h"

#include <array>
#include <mutex>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

std::size_t twig_size(const Segment& segment) {
  const Node* twig = segment.unwritten_twig();
  return twig != nullptr ? node_size<LeafRef>(entries_of<LeafRef>(*twig, {})) : segment.ref.bytes;
}

// Whether its leaves lack any commit up to `sequence`.
bool has_deltas_through(const Segment& segment, Sequence sequence) {
  return !segment.ref.log.empty() ||
         (!segment.deltas.empty() && segment.deltas.oldest() <= sequence);
}

}  // namespace

void TwigJoiner::join_around(std::string_view key, Sequence through) {
  while (true) {
    const Result<bool> went_on = catch_bad_alloc([&] { return step(key, through); });
    if (!went_on || !*went_on) return;
  }
}

// The smaller neighbour that is free, if the two would leave their twig room to grow.
Segment* TwigJoiner::partner_of(const Segment& segment, LiveTree::Siblings siblings) const {
  Segment* best = nullptr;
  for (Segment* sibling : {siblings.left, siblings.right}) {
    if (sibling == nullptr || sibling->claimed || sibling->damaged) continue;
    if (flusher_ == nullptr && has_deltas_through(*sibling, segment.flushed())) continue;
    if (best == nullptr || twig_size(*sibling) < twig_size(*best)) best = sibling;
  }
  const std::size_t own = twig_size(segment);
  if (best == nullptr || own >= kInnerNodeCapacity / 3) return nullptr;
  return own == 0 || own + twig_size(*best) <= kInnerNodeCapacity * 3 / 4 ? best : nullptr;
}

Result<bool> TwigJoiner::step(std::string_view key, Sequence through) {
  std::array<SegmentClaim, 2> pair;
  std::unique_lock lock(tree_.latch());
  Segment* small = tree_.segment_for(key);
  if (small == nullptr || small->claimed || small->damaged) return false;
  const LiveTree::Siblings siblings = tree_.siblings_of(*small);
  Segment* partner = partner_of(*small, siblings);
  if (partner == nullptr) return false;
  const Sequence flushed = std::max(small->flushed(), partner->flushed());
  // During replay, a twig may be ahead of the deltas that its neighbour has been given so far.
  if (flushed > through) return false;

  for (Segment* behind : {small, partner}) {
    if (!has_deltas_through(*behind, flushed)) continue;
    if (flusher_ == nullptr) return false;
    SegmentClaim claim(tree_, *behind);
    lock.unlock();
    return flusher_
        ->flush(std::move(claim), {.through = flushed, .take_all = true, .to_leaves = true})
        .status.ok();
  }
  const bool partner_is_left = partner == siblings.left;
  pair[partner_is_left ? 1 : 0] = SegmentClaim(tree_, *small);
  pair[partner_is_left ? 0 : 1] = SegmentClaim(tree_, *partner);
  lock.unlock();
  return join(pair);
}

Result<bool> TwigJoiner::join(std::span<SegmentClaim, 2> pair) {
  std::vector<Shared<const Node>> twigs;
  LeafUpdate update;
  for (const SegmentClaim& segment : pair) {
    Result<Installer::Twig> twig = installer_.twig_of(*segment);
    DELTALEAF_TRY(twig);
    if (!twig->node) continue;
    const auto entries = entries_of<LeafRef>(*twig->node, segment->fences().lower);
    update.entries.insert(update.entries.end(), entries.begin(), entries.end());
    twigs.push_back(std::move(twig->node));
  }
  if (node_size<LeafRef>(update.entries) > kInnerNodeCapacity) return false;
  const Fences fences{pair[0]->fences().lower, pair[1]->fences().upper};
  const Result<Installer::Segments> joined = installer_.make_segments(
      {update.entries}, fences, std::max(pair[0]->flushed(), pair[1]->flushed()), {}, update);
  DELTALEAF_TRY(joined);
  tree_.load_neighbours(fences.lower);
  return installer_.install(pair, *joined, update);
}

}  // namespace deltaleaf::internal

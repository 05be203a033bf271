// What a cursor needs next: one leaf, its pending deltas, and the leaves after it.

#include <algorithm>

#include "tree/descent.h"
#include "tree/reader.h"

namespace deltaleaf::internal {
namespace {

// A short scan copies few deltas, and a long one more each time.
constexpr std::size_t kFirstDeltaLimit = 32;
constexpr std::size_t kLastDeltaLimit = 512;
constexpr std::size_t kMaxDeltaBytes = 16 * kKiB;

// The end of `fences` in the direction of travel, or `limit` if that comes first.
std::string_view edge_of(Fences fences, bool upward, std::string_view limit) {
  if (upward) return fences.below_upper(limit) ? limit : fences.upper;
  return compare(fences.lower, limit) < 0 ? limit : fences.lower;
}

// Pulls the window's edge in if there are too many.
void copy_deltas(const Segment& segment, Pool& pool, Sequence sequence, std::string_view from,
                 bool upward, Window& window) {
  const std::string_view prefix = segment.prefix();
  const std::string_view edge = after(window.edge, prefix.size());
  std::string& bytes = window.delta_bytes;
  window.delta_limit = std::clamp(2 * window.delta_limit, kFirstDeltaLimit, kLastDeltaLimit);
  segment.index(pool).scan(after(from, prefix.size()), upward, sequence, [&](const Record& delta) {
    if ((compare(delta.key, edge) >= 0) == upward) return false;
    if (window.deltas.size() == window.delta_limit || bytes.size() > kMaxDeltaBytes) {
      if (upward) {
        window.edge.assign(prefix).append(delta.key);
      } else {
        window.edge.assign(window.delta(window.deltas.size() - 1).key);
      }
      return false;
    }
    window.deltas.push_back({static_cast<std::uint32_t>(bytes.size()),
                             static_cast<std::uint16_t>(prefix.size() + delta.key.size()),
                             static_cast<std::uint16_t>(delta.value.size()), delta.kind});
    bytes.append(prefix).append(delta.key).append(delta.value);
    return true;
  });
}

// The window may have the leaf already, or have read it ahead.
Shared<const Node> take_known_leaf(Window& window, Shared<const Node>& previous, const NodeId& id) {
  if (previous && previous->id() == id) return std::move(previous);
  const auto ahead = std::ranges::find_if(
      window.ahead, [&](const Shared<const Node>& leaf) { return leaf->id() == id; });
  if (ahead == window.ahead.end()) return {};
  Shared<const Node> leaf = std::move(*ahead);
  window.ahead.erase(ahead, window.ahead.end());
  return leaf;
}

}  // namespace

Status Reader::fetch(const Moment& moment, std::string_view from, bool upward,
                     std::string_view limit, Window& window) {
  Shared<const Node> previous = std::move(window.leaf);
  window.deltas.clear();
  window.delta_bytes.clear();
  std::vector<LeafRef> to_read;
  Epochs::Guard blocks;

  const auto plan_reads = [&](const Descent::Place& place) {
    blocks = storage_.reclaimer.protect_blocks();
    to_read.push_back(place.leaf);
    for (std::size_t i = place.index; to_read.size() < window.batch;) {
      if (edge_of(place.twig_fences.of_child(*place.twig, i), upward, limit) == limit) break;
      i = upward ? i + 1 : i - 1;
      if (i >= place.twig->size()) break;
      const auto leaf = place.twig->child<LeafRef>(i);
      if (storage_.cache.find(NodeId::of(leaf)) == nullptr) to_read.push_back(leaf);
    }
  };
  const auto at_gap = [&](Fences fences) { window.edge.assign(edge_of(fences, upward, limit)); };
  const auto at_leaf = [&](const Descent::Place& place) {
    at_gap(place.fences);
    if (place.segment != nullptr && !place.segment->deltas.empty()) {
      copy_deltas(*place.segment, storage_.pool, moment.sequence, from, upward, window);
    }
    if (!place.leaf.exists()) return;
    window.whole_leaf = window.edge == (upward ? place.fences.upper : place.fences.lower);
    const NodeId id = NodeId::of(place.leaf);
    window.leaf = take_known_leaf(window, previous, id);
    if (window.leaf) return;
    window.leaf = Shared<const Node>(storage_.cache.find(id));
    if (window.leaf) {
      hits_.add();
    } else {
      plan_reads(place);
    }
  };
  DELTALEAF_TRY(Descent(*this, moment, from, !upward)
                    .run<true>([](const Descent::Place&) { return false; }, at_leaf, at_gap));
  previous = {};
  return to_read.empty() ? Status{} : load_window(to_read, window);
}

// Only the first leaf is needed now. Trouble with the others waits until they are.
Status Reader::load_window(std::span<const LeafRef> leaves, Window& window) {
  window.ahead.clear();
  // A scan that filled the cache to the brim would then evict the hot set for its next batch.
  const std::size_t headroom = window.batch > 1 ? storage_.pool.capacity() / 8 : 0;
  window.batch = std::min(2 * window.batch, loader_.batch_limit());
  count_misses(leaves.size());
  const LeafLoader::Lease desk = loader_.lease();
  Status read = desk->read(leaves);
  if (!read && leaves.size() > 1) read = desk->read(leaves = leaves.first(1));
  DELTALEAF_TRY(read);
  for (std::size_t i = leaves.size(); i-- > 0;) {
    Result<Shared<const Node>> leaf = desk->node(i, storage_.cache.admits(leaves[i], headroom));
    if (i == 0) {
      DELTALEAF_TRY(leaf);
      window.leaf = std::move(*leaf);
    } else if (leaf) {
      window.ahead.push_back(std::move(*leaf));
    }
  }
  return {};
}

}  // namespace deltaleaf::internal

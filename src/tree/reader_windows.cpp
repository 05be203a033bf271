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

}  // namespace

// The reads that a window needs, chosen under the memory guard and made after it.
class Reader::ScanPlan {
 public:
  ScanPlan(Reader& reader, Window& window, bool upward, std::string_view limit)
      : reader_(reader), window_(window), upward_(upward), limit_(limit) {}

  [[nodiscard]] bool needed() const { return leaf_.exists(); }

  /// For a leaf that is not in the cache, or that was read ahead.
  void choose(const Descent::Place& place) {
    leaf_ = place.leaf;
    blocks_ = reader_.storage_.reclaimer.protect_blocks();
    was_ahead_ = window_.ahead.has(NodeId::of(leaf_));
    const bool at_full_speed =
        reader_.use_threads_ && window_.batch > 1 && window_.batch == reader_.loader_.batch_limit();
    std::size_t index = place.index;
    if (!was_ahead_) {
      if (window_.batch > 1) now_ = collect(place, index);
    } else if (at_full_speed && window_.ahead.batches() < kBatchesInFlight) {
      const NodeId last = window_.ahead.last();
      while (index < place.twig->size() && NodeId::of(place.twig->child<LeafRef>(index)) != last) {
        step(index);
      }
      if (index < place.twig->size()) step(index);
    } else {
      return;
    }
    if (at_full_speed) later_ = collect(place, index);
  }

  Status carry_out() {
    LeafLoader& loader = reader_.loader_;
    if (!was_ahead_) {
      window_.ahead.clear();
      window_.batch = std::min(2 * window_.batch, loader.batch_limit());
    }
    reader_.count_misses(1);
    const bool overlap = !later_.leaves.empty();
    if (!now_.leaves.empty()) window_.ahead.add(loader, std::move(now_), overlap);
    if (overlap) window_.ahead.add(loader, std::move(later_), true);
    if (window_.ahead.has(NodeId::of(leaf_))) window_.leaf = window_.ahead.take(NodeId::of(leaf_));
    if (window_.leaf) return {};
    Result<Shared<const Node>> leaf =
        reader_.read_leaf(leaf_, reader_.storage_.cache.admits(leaf_));
    DELTALEAF_TRY(leaf);
    window_.leaf = std::move(*leaf);
    return {};
  }

 private:
  static constexpr std::size_t kBatchesInFlight = 3;

  // Past either end of the twig, the index is at least its size.
  void step(std::size_t& index) const { index = upward_ ? index + 1 : index - 1; }

  // The next batch of uncached leaves, from `index`, which it moves past them.
  ReadAhead::Request collect(const Descent::Place& place, std::size_t& index) {
    if (index >= place.twig->size()) return {};
    ReadAhead::Request request{.blocks = reader_.storage_.reclaimer.protect_blocks(),
                               .quota = reader_.loader_.take_quota(window_.batch)};
    for (; index < place.twig->size() && request.leaves.size() < request.quota.get_deleter().leaves;
         step(index)) {
      const Fences fences = place.twig_fences.of_child(*place.twig, index);
      if (upward_ ? compare(fences.lower, limit_) >= 0 : !fences.below_upper(limit_)) break;
      const auto leaf = place.twig->child<LeafRef>(index);
      if (reader_.storage_.cache.find(NodeId::of(leaf)) == nullptr) request.leaves.push_back(leaf);
    }
    return request;
  }

  Reader& reader_;
  Window& window_;
  const bool upward_;
  const std::string_view limit_;
  LeafRef leaf_;
  Epochs::Guard blocks_;
  bool was_ahead_ = false;
  ReadAhead::Request now_;
  ReadAhead::Request later_;
};

Status Reader::fetch(const Moment& moment, std::string_view from, bool upward,
                     std::string_view limit, Window& window) {
  Shared<const Node> previous = std::move(window.leaf);
  window.deltas.clear();
  window.delta_bytes.clear();
  ScanPlan plan(*this, window, upward, limit);

  const auto at_gap = [&](Fences fences) { window.edge.assign(edge_of(fences, upward, limit)); };
  const auto at_leaf = [&](const Descent::Place& place) {
    at_gap(place.fences);
    if (place.segment != nullptr && !place.segment->deltas.empty()) {
      copy_deltas(*place.segment, storage_.pool, moment.sequence, from, upward, window);
    }
    if (!place.leaf.exists()) return;
    window.whole_leaf = window.edge == (upward ? place.fences.upper : place.fences.lower);
    const NodeId id = NodeId::of(place.leaf);
    if (previous && previous->id() == id) {
      window.leaf = std::move(previous);
    } else if (const Node* cached = window.ahead.has(id) ? nullptr : storage_.cache.find(id)) {
      window.leaf = Shared<const Node>(cached);
      hits_.add();
    } else {
      plan.choose(place);
    }
  };
  DELTALEAF_TRY(Descent(*this, moment, from, !upward)
                    .run<true>([](const Descent::Place&) { return false; }, at_leaf, at_gap));
  previous = {};
  return plan.needed() ? plan.carry_out() : Status{};
}

}  // namespace deltaleaf::internal

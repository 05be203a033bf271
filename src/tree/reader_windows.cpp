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
// A shorter scan gains less from another thread than the hand-over costs.
constexpr std::size_t kMissesBeforeOverlap = 8;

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

// Gets a window the leaf that the cache lacks, and keeps reads of the next ones under way.
class Reader::ScanReads {
 public:
  ScanReads(Reader& reader, const Moment& moment, Window& window, bool upward,
            std::string_view limit)
      : reader_(reader), moment_(moment), window_(window), upward_(upward), limit_(limit) {}

  /// `from` lies in `leaf`.
  Status load(const LeafRef& leaf, std::string_view from) {
    const NodeId id = NodeId::of(leaf);
    // A scan that has come far is likely to go on, so it reads ahead by as much as it has used.
    const std::size_t used = window_.misses++;
    batch_ = std::min(std::max<std::size_t>(used / 2, 2), reader_.loader_.scan_batch_limit());
    WorkerPool* workers = used >= kMissesBeforeOverlap && reader_.scan_workers_.may_have_threads()
                              ? &reader_.scan_workers_
                              : nullptr;
    reader_.count_misses(1);
    if (!window_.ahead.has(id)) {
      window_.ahead.clear();
      window_.frontier.assign(from);
      if (used != 0 && batch_ > 1) read_ahead(workers);
    }
    while (workers != nullptr && batch_ > 1 &&
           window_.ahead.batches() < LeafLoader::kBatchesAhead &&
           window_.ahead.leaves() + batch_ <= used && read_ahead(workers)) {
    }
    if (window_.ahead.has(id)) window_.leaf = window_.ahead.take(id);
    if (window_.leaf) return {};
    Result<Shared<const Node>> read = reader_.read_leaf(leaf, reader_.storage_.cache.admits(leaf));
    DELTALEAF_TRY(read);
    window_.leaf = std::move(*read);
    return {};
  }

 private:
  // False if it found nothing to read. A failure is the scan's to meet, if it gets that far.
  bool read_ahead(WorkerPool* workers) {
    if (window_.frontier == limit_) return false;
    const std::string from = window_.frontier;
    ReadAhead::Request request{.quota = LeafLoader::Quota(reader_.loader_)};
    const auto at_leaf = [&](const Descent::Place& place) { collect(place, request); };
    const Result<bool> found = Descent(reader_, moment_, from, !upward_)
                                   .run<true>(Descent::kPass, at_leaf, Descent::kPass);
    if (!found) window_.frontier.assign(limit_);
    if (request.leaves.empty()) return false;
    window_.ahead.add(reader_.loader_, std::move(request), workers);
    return true;
  }

  // Takes the twig's next uncached leaves, and moves the frontier past them.
  void collect(const Descent::Place& place, ReadAhead::Request& request) {
    if (place.twig == nullptr) {
      window_.frontier.assign(edge_of(place.fences, upward_, limit_));
      return;
    }
    request.blocks = reader_.storage_.reclaimer.protect_blocks();
    // Past either end of the twig, the index is at least its size.
    for (std::size_t index = place.index;
         index < place.twig->size() && request.leaves.size() < batch_ && window_.frontier != limit_;
         index = upward_ ? index + 1 : index - 1) {
      const auto leaf = place.twig->child<LeafRef>(index);
      if (reader_.storage_.cache.find(NodeId::of(leaf)) == nullptr) {
        if (!request.quota.add(leaf)) return;
        request.leaves.push_back(leaf);
      }
      window_.frontier.assign(
          edge_of(place.twig_fences.of_child(*place.twig, index), upward_, limit_));
    }
  }

  Reader& reader_;
  const Moment& moment_;
  Window& window_;
  const bool upward_;
  const std::string_view limit_;
  std::size_t batch_ = 0;
};

Status Reader::fetch(const Moment& moment, std::string_view from, bool upward,
                     std::string_view limit, Window& window) {
  Shared<const Node> previous = std::move(window.leaf);
  window.deltas.clear();
  window.delta_bytes.clear();
  LeafRef missing;
  Epochs::Guard blocks;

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
      missing = place.leaf;
      blocks = storage_.reclaimer.protect_blocks();
    }
  };
  DELTALEAF_TRY(Descent(*this, moment, from, !upward).run<true>(Descent::kPass, at_leaf, at_gap));
  previous = {};
  if (!missing.exists()) return {};
  return ScanReads(*this, moment, window, upward, limit).load(missing, from);
}

}  // namespace deltaleaf::internal

#include "tree/read/window_fetcher.h"

#include "format/stored_key.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// A seek copies few deltas, and a scan more each time.
constexpr std::size_t kFirstDeltaLimit = 2;
constexpr std::size_t kSecondDeltaLimit = 32;
constexpr std::size_t kLastDeltaLimit = 512;
constexpr std::size_t kMaxDeltaBytes = 12 * kKiB;
// A shorter scan gains less from another thread than the hand-over costs.
constexpr std::size_t kMissesBeforeOverlap = 8;
// A scan that needs more is long enough for whole leaves.
constexpr std::size_t kMostSlices = 3;
// A scan that has just come to a leaf with so many records will seldom need the next.
constexpr std::size_t kRecordsForAShortScan = 128;

}  // namespace

// Visits the deltas in the window, and pulls its edge in if there are too many.
class WindowFetcher::DeltaCopier {
 public:
  DeltaCopier(Window& window, std::string_view prefix, bool upward)
      : window_(window), prefix_(prefix), upward_(upward) {}

  /// Call it once for each window that has deltas.
  static void raise_limit(Window& window) {
    std::size_t& limit = window.delta_limit;
    limit =
        limit == 0 ? kFirstDeltaLimit : std::clamp(2 * limit, kSecondDeltaLimit, kLastDeltaLimit);
  }

  bool operator()(const Record& delta, bool visible) {
    if ((compare(delta.key, after(window_.edge, prefix_.size())) >= 0) == upward_) return false;
    if (puts_ == window_.delta_limit || keys_ == std::max(window_.delta_limit, kSecondDeltaLimit) ||
        window_.deltas.bytes() > kMaxDeltaBytes) {
      window_.edge.assign(prefix_).append(delta.key).append(upward_ ? 0 : 1, '\0');
      window_.resume.clear();
      return false;
    }
    ++keys_;
    if (!visible) {
      ++window_.unseen_deltas;
      return true;
    }
    if (delta.kind != Kind::remove) ++puts_;
    window_.deltas.add(prefix_, delta);
    return puts_ < window_.delta_limit || end_after(delta.key);
  }

 private:
  // This spares a seek the look at the next delta.
  bool end_after(std::string_view key) {
    if (window_.delta_limit != kFirstDeltaLimit) return true;
    window_.edge.assign(prefix_).append(key).append(upward_ ? 1 : 0, '\0');
    window_.resume.clear();
    return false;
  }

  Window& window_;
  const std::string_view prefix_;
  const bool upward_;
  std::size_t keys_ = 0;
  std::size_t puts_ = 0;
};

// The end of `fences` in the direction of travel, or the limit if that comes first.
std::string_view WindowFetcher::edge_of(Fences fences) const {
  if (upward_) return fences.below_upper(limit_) ? limit_ : fences.upper;
  return compare(fences.lower, limit_) < 0 ? limit_ : fences.lower;
}

Status WindowFetcher::fetch(std::string_view from) {
  Shared<const Node> previous = std::move(window_.leaf);
  window_.deltas.clear();
  window_.resume.clear();
  window_.unseen_deltas = 0;
  window_.is_removed = false;
  window_.whole_leaf = false;
  LeafRef missing;
  Epochs::Guard blocks;
  std::optional<LogMerge> log;
  std::optional<LeafSlice> slice;

  const auto at_gap = [&](Fences fences) { window_.edge.assign(edge_of(fences)); };
  const auto at_leaf = [&](const Descent::Place& place) {
    at_gap(place.fences);
    const bool has_pending = place.segment != nullptr && !place.segment->deltas.empty();
    if (has_pending || place.summary != nullptr) DeltaCopier::raise_limit(window_);
    if (has_pending) take_deltas(*place.segment, from);
    if (!place.leaf.exists() || window_.edge == from || window_.is_removed) return;
    if (place.summary != nullptr) log.emplace(path_, place);
    window_.whole_leaf = window_.edge == (upward_ ? place.fences.upper : place.fences.lower);
    const NodeId id = NodeId::of(place.leaf);
    if (previous && previous->id() == id) {
      window_.leaf = std::move(previous);
    } else if (const Node* cached =
                   window_.ahead.has(id) ? nullptr : path_.storage.cache.find(id)) {
      window_.leaf = Shared<const Node>(cached);
      path_.hits.add();
    } else {
      if (window_.misses == 0) {
        slice = LeafSlice::choose(place.leaf, place.fences, {from, upward_}, previous.get());
      }
      if (slice && take_cached_slice(*slice, previous.get(), from)) return;
      missing = place.leaf;
      blocks = path_.storage.reclaimer.protect_blocks();
    }
  };
  Descent descent(path_, moment_, from, !upward_);
  DELTALEAF_TRY(descent.run<true>(Descent::kPass, at_leaf, at_gap));
  previous = {};
  if (descent.stored_deltas().exists()) [[unlikely]] {
    DELTALEAF_TRY(take_stored_deltas(descent.stored_deltas(), from));
    if (window_.is_removed) return {};
  }
  if (log) [[unlikely]] {
    DELTALEAF_TRY(add_logged_deltas(*log, from));
    log.reset();
  }
  if (missing.exists()) {
    const Result<bool> sliced = slice ? read_slice(*slice, from) : false;
    DELTALEAF_TRY(sliced);
    if (!*sliced) return load(missing, from);
  }
  if (slice) end_with(*slice);
  return {};
}

bool WindowFetcher::take_cached_slice(const LeafSlice& slice, const Node* previous,
                                      std::string_view from) {
  const bool is_at_hand = previous != nullptr && previous->id() == slice.id();
  const Node* node = is_at_hand ? previous : path_.storage.cache.find(slice.id());
  if (node == nullptr) return false;
  if (!slice.serves(node->records(), {from, upward_})) {
    window_.slices_read = kMostSlices;
    return false;
  }
  window_.leaf = Shared<const Node>(node);
  if (!is_at_hand) path_.hits.add();
  return true;
}

// False if the whole leaf is needed, or the cache has room for it anyway.
Result<bool> WindowFetcher::read_slice(const LeafSlice& slice, std::string_view from) {
  NodeCache& cache = path_.storage.cache;
  if (cache.has_ample_room() || window_.slices_read == kMostSlices) return false;
  ++window_.slices_read;
  path_.count_miss();
  const LeafLoader::Lease buffer = path_.loader.lease();
  DELTALEAF_TRY(buffer->read({&slice.part(), 1}));
  Result<Shared<const Node>> node = buffer->node(0, slice.id(), cache.admits(slice.id()));
  DELTALEAF_TRY(node);
  if (!slice.serves((*node)->records(), {from, upward_})) return false;
  window_.leaf = std::move(*node);
  return true;
}

// The deltas were copied before it was known where the slice ends.
void WindowFetcher::end_with(const LeafSlice& slice) {
  if (!window_.leaf || !slice.ends_early(upward_)) return;
  const Records records = window_.leaf->records();
  const std::string_view last = records.key(upward_ ? records.size() - 1 : 0);
  if (upward_ ? window_.edge <= last : window_.edge >= last) return;
  window_.edge.assign(last).append(upward_ ? 1 : 0, '\0');
  window_.resume.clear();
  window_.whole_leaf = false;
  window_.deltas.cut([&](std::string_view key) { return upward_ ? key > last : key < last; });
}

Status WindowFetcher::take_stored_deltas(ScratchRef deltas, std::string_view from) {
  window_.whole_leaf = false;
  DeltaCopier::raise_limit(window_);
  ScratchReader reader(path_.storage, deltas);
  const Result<std::span<const PendingRange>> ranges = reader.ranges();
  DELTALEAF_TRY(ranges);
  RangeSet removed;
  for (const PendingRange& range : *ranges) {
    if (range.sequence > moment_.sequence) continue;
    removed.add(std::string(range.begin), std::string(range.end.empty() ? kEndOfKeys : range.end));
  }
  end_at_ranges(removed, from);
  if (window_.is_removed) window_.leaf = {};
  return reader.scan(from, upward_, moment_.sequence, DeltaCopier(window_, {}, upward_));
}

// A window lies wholly in a removed range, and then runs to its end, or wholly outside.
void WindowFetcher::end_at_ranges(const RangeSet& removed, std::string_view from) {
  if (const RangeSet::Range* range = removed.find(from, upward_)) {
    window_.is_removed = true;
    window_.edge.assign(edge_of({range->first, range->second}));
    return;
  }
  const auto next = removed.ranges().lower_bound(from);
  if (upward_ && next != removed.ranges().end()) {
    window_.edge = std::min(window_.edge, next->first);
  } else if (!upward_ && next != removed.ranges().begin()) {
    window_.edge = std::max(window_.edge, std::prev(next)->second);
  }
}

// The deltas that the window has so far are newer than the log's.
Status WindowFetcher::add_logged_deltas(LogMerge& log, std::string_view from) {
  if (Status started = log.start(from, upward_); !started) {
    // Without the log, the leaf could show records that have been replaced or removed.
    window_.leaf = {};
    return started;
  }
  const DeltaCopies newer = std::exchange(window_.deltas, DeltaCopies(window_.pool));
  const std::string edge = window_.edge;
  DeltaCopier copy(window_, {}, upward_);
  std::size_t offset = 0;
  const auto next_newer = [&] {
    return offset < newer.bytes() ? std::optional(newer.read(offset)) : std::nullopt;
  };
  std::size_t removes = 0;
  for (std::optional<Record> pending = next_newer(); pending || !log.at_end();) {
    const int order = !pending       ? 1
                      : log.at_end() ? -1
                      : upward_      ? compare(pending->key, log.delta().key)
                                     : compare(log.delta().key, pending->key);
    if (!copy(order <= 0 ? *pending : log.delta(), true)) break;
    if (order > 0 && log.delta().kind == Kind::remove) ++removes;
    if (order >= 0) log.next();
    if (order <= 0) pending = next_newer();
  }
  if (window_.edge != edge) window_.whole_leaf = false;
  path_.charge_twig_log(
      upward_ ? from : window_.edge,
      DrainRequests::kCostOfWindow + removes + DrainRequests::kCostOfBlock * log.blocks_read());
  return {};
}

void WindowFetcher::take_deltas(const Segment& segment, std::string_view from) {
  DeltaIndex& index = segment.index(path_.storage.pool);
  if (segment.ranges != 0) [[unlikely]] {
    RangeSet removed;
    index.for_each_range(moment_.sequence, [&](const PendingRange& range) {
      auto [begin, end] = segment.whole_range(range.begin, range.end);
      removed.add(std::move(begin), end.empty() ? std::string(kEndOfKeys) : std::move(end));
    });
    end_at_ranges(removed, from);
  }
  end_at_removed_run(segment, index, from);
  if (window_.edge == from) return;
  index.scan(after(from, segment.prefix().size()), upward_, moment_.sequence,
             DeltaCopier(window_, segment.prefix(), upward_));
}

void WindowFetcher::end_at_removed_run(const Segment& segment, DeltaIndex& index,
                                       std::string_view from) {
  const std::string_view prefix = segment.prefix();
  const std::optional<RemovedRuns::Run> run =
      index.next_removed_run(after(from, prefix.size()), upward_, moment_.sequence);
  if (!run) return;
  const std::string_view edge = after(window_.edge, prefix.size());
  if (upward_ ? run->first_key() >= edge : run->last_key() < edge) return;
  (upward_ ? window_.edge : window_.resume).assign(prefix).append(run->first_key());
  (upward_ ? window_.resume : window_.edge).assign(prefix).append(run->last_key()) += '\0';
  if (upward_ ? window_.edge < from : window_.edge > from) window_.edge.assign(from);
  if (upward_ ? window_.resume > limit_ : window_.resume < limit_) window_.resume.assign(limit_);
}

// `from` lies in `leaf`, which the cache lacks.
Status WindowFetcher::load(const LeafRef& leaf, std::string_view from) {
  const NodeId id = NodeId::of(leaf);
  // A scan that has come far is likely to go on, so it reads ahead by as much as it has used.
  const std::size_t used = window_.misses++;
  batch_ = std::min(std::max<std::size_t>(used / 2, 2), path_.loader.scan_batch_limit());
  WorkerPool* workers = used >= kMissesBeforeOverlap && path_.scan_workers.may_have_threads()
                            ? &path_.scan_workers
                            : nullptr;
  path_.count_miss();
  if (!window_.ahead.has(id)) {
    window_.ahead.clear();
    window_.frontier.assign(from);
    const std::size_t alone = leaf.page_records < kRecordsForAShortScan ? 1 : 2;
    if (used >= alone && batch_ > 1) read_ahead(workers);
  }
  while (workers != nullptr && batch_ > 1 && window_.ahead.batches() < BudgetPlan::kBatchesAhead &&
         window_.ahead.leaves() + batch_ <= used && read_ahead(workers)) {
  }
  if (window_.ahead.has(id)) window_.leaf = window_.ahead.take(id);
  if (window_.leaf) return {};
  Result<Shared<const Node>> read = path_.loader.read_leaf(leaf, path_.storage.cache.admits(leaf));
  DELTALEAF_TRY(read);
  window_.leaf = std::move(*read);
  return {};
}

// False if it found nothing to read. A failure is the scan's to meet, if it gets that far.
bool WindowFetcher::read_ahead(WorkerPool* workers) {
  if (window_.frontier == limit_) return false;
  const std::string from = window_.frontier;
  ReadAhead::Request request{.quota = LeafLoader::Quota(path_.loader)};
  const auto at_leaf = [&](const Descent::Place& place) { collect(place, request); };
  const Result<bool> found =
      Descent(path_, moment_, from, !upward_).run<true>(Descent::kPass, at_leaf, Descent::kPass);
  if (!found) window_.frontier.assign(limit_);
  if (request.leaves.empty()) return false;
  window_.ahead.add(path_.loader, std::move(request), workers);
  return true;
}

// Takes the twig's next uncached leaves, and moves the frontier past them.
void WindowFetcher::collect(const Descent::Place& place, ReadAhead::Request& request) {
  if (place.twig == nullptr) {
    window_.frontier.assign(edge_of(place.fences));
    return;
  }
  request.blocks = path_.storage.reclaimer.protect_blocks();
  // Past either end of the twig, the index is at least its size.
  for (std::size_t index = place.index;
       index < place.twig->size() && request.leaves.size() < batch_ && window_.frontier != limit_;
       index = upward_ ? index + 1 : index - 1) {
    const auto leaf = place.twig->child<LeafRef>(index);
    if (path_.storage.cache.find(NodeId::of(leaf)) == nullptr) {
      if (!request.quota.add(leaf)) return;
      request.leaves.push_back(leaf);
    }
    window_.frontier.assign(edge_of(place.twig_fences.of_child(*place.twig, index)));
  }
}

void note_empty_range(ReadPath& path, const Moment& moment, std::string_view begin,
                      std::string_view end, std::size_t effort) {
  constexpr std::size_t kChecksPerStep = 64;
  constexpr std::size_t kEffortWorthRemembering = 64;
  if (effort >= kEffortWorthRemembering) moment.note_empty(begin, end);
  Epochs::Guard wakes_flushers;
  bool emptied_any = false;
  for (std::string from(begin); !from.empty() && from < end;) {
    std::string next;
    const auto at_segment = [&](const Descent::Place& place) {
      const Segment& segment = *place.segment;
      const Fences fences = segment.fences();
      next = fences.upper;
      if (segment.deltas.empty()) return true;
      segment.removes_are_in_the_way = true;
      const std::size_t skip = segment.prefix().size();
      const bool ends_inside = fences.below_upper(end);
      segment.index(path.storage.pool)
          .note_empty(after(from, skip),
                      ends_inside ? std::optional(after(end, skip)) : std::nullopt, moment.sequence,
                      effort * kChecksPerStep);
      // A flush drops its leaves, so that scans need not jump over one segment after another.
      if (!ends_inside && begin <= fences.lower && !segment.emptied.exchange(true)) {
        emptied_any = true;
        wakes_flushers = path.storage.reclaimer.protect_blocks();
      }
      return true;
    };
    const auto at_leaf = [&](const Descent::Place& place) {
      next = place.twig != nullptr ? place.twig_fences.upper : place.fences.upper;
    };
    const Result<bool> walked =
        Descent(path, moment, from).run<true>(at_segment, at_leaf, Descent::kPass);
    if (!walked || (!next.empty() && next <= from)) break;
    from = std::move(next);
  }
  if (!emptied_any) return;
  path.tree.has_emptied_segment = true;
  path.demand();
}

}  // namespace deltaleaf::internal

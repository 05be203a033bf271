#include "tree/flusher.h"

#include <algorithm>
#include <mutex>

#include "base/errors.h"
#include "tree/leftovers.h"

namespace deltaleaf::internal {
namespace {

// A twig whose flush wrote fewer blocks than this waits in memory for more flushes, if it may.
constexpr std::size_t kLeavesWorthATwig = 24;
constexpr std::size_t kUnwrittenTwigShare = 5;
// Sorting takes 24 B for each delta, which is more than small ones take themselves.
constexpr std::size_t kLimitBytesPerDelta = 32;

}  // namespace

Flusher::Flusher(LiveTree& tree, FlushCounters& counters, std::size_t wave_bytes)
    : tree_(tree),
      storage_(tree.storage()),
      counters_(counters),
      workspace_(storage_.disk, storage_.pool, wave_bytes, storage_.geometry.page_size),
      decoder_(storage_.pool),
      sorter_(storage_.pool) {}

Status Flusher::flush(Segment& segment, Sequence horizon, const Surgery& surgery) {
  const std::string lower(segment.fences().lower);
  const Result<std::optional<std::size_t>> twig_size =
      flush_claimed(segment, horizon, surgery, false);
  DELTALEAF_TRY(twig_size);
  if (!*twig_size || **twig_size >= kInnerNodeCapacity / 4) return {};
  return merge_small_twigs(lower, horizon);
}

Status Flusher::flush_alone(Segment& segment, Sequence horizon) {
  return flush_claimed(segment, horizon, {}, true).status();
}

Result<bool> Flusher::halve(Segment& segment) {
  const Result<Twig> twig = twig_of(segment);
  if (!twig || !twig->node || twig->node->size() == 1) {
    const std::lock_guard lock(tree_.latch());
    tree_.queue().unclaim(segment);
    DELTALEAF_TRY(twig);
    return false;
  }
  LeafUpdate update{.entries = entries_of<LeafRef>(*twig->node, segment.fences().lower)};
  const std::span<const Entry<LeafRef>> leaves = update.entries;
  // Nothing is written, so this cannot fail.
  install(&segment,
          *make_segments({leaves.first(leaves.size() / 2), leaves.subspan(leaves.size() / 2)},
                         segment.fences(), segment.flushed(), false, false, update),
          update);
  return true;
}

Result<std::optional<std::size_t>> Flusher::flush_claimed(Segment& segment, Sequence horizon,
                                                          const Surgery& surgery, bool take_all) {
  std::unique_lock lock(tree_.latch());
  const std::size_t count = segment.deltas.count();
  const std::size_t bytes = segment.deltas.bytes();
  lock.unlock();

  LeafUpdate update;
  const auto fail = [&](const Status& status) {
    storage_.space.discard(update.added);
    lock.lock();
    tree_.queue().unclaim(segment);
    return status;
  };
  if (const Status loaded = storage_.space.load(); !loaded) return fail(loaded);
  const Result<Twig> twig = twig_of(segment);
  if (!twig) return fail(twig.status());
  std::vector<Entry<LeafRef>> leaves;
  if (twig->node) leaves = entries_of<LeafRef>(*twig->node, segment.fences().lower);

  const std::size_t enough =
      take_all ? count + 1 : tree_.queue().segment_limit() / kLimitBytesPerDelta;
  const SortedDeltas sorted = sorter_.sort(segment.deltas, count, horizon, enough);
  // A sequential fill has one flusher at work and memory to spare, so it gets deeper batches.
  std::optional<Workspace> wider;
  if (const std::size_t size = round_up(std::min(bytes, kMiB), kBlockSize);
      size > 2 * workspace_.size() && storage_.cache.has_room(3 * size)) {
    wider.emplace(storage_.disk, storage_.pool, size, storage_.geometry.page_size);
  }
  LeafUpdater updater(storage_, wider ? *wider : workspace_, decoder_, segment.fences(),
                      segment.prefix(), surgery, update);
  const Status updated = updater.run(leaves, sorted);
  sorter_.trim();
  wider.reset();
  if (!updated) return fail(updated);

  const auto parts = split_into_nodes<LeafRef>(update.entries);
  // A sequential fill never returns to the twigs that it splits off, so they must not pile up.
  const bool splits = parts.size() > 1;
  const bool write_now =
      splits || update.log_appends + update.added.size() >= kLeavesWorthATwig ||
      surgery.move_below ||
      tree_.unwritten_twig_bytes() > storage_.pool.capacity() / kUnwrittenTwigShare;
  Result<Segments> fresh = make_segments(parts, segment.fences(), sorted.through, write_now,
                                         twig->was_in_memory && !splits, update);
  if (!fresh) return fail(fresh.status());
  std::optional<std::size_t> twig_size;
  if (fresh->size() == 1) twig_size = node_size<LeafRef>(update.entries);

  update.added.insert(update.added.end(), sorted.large_values.begin(), sorted.large_values.end());
  update.released.insert(update.released.end(), sorted.replaced_large_values.begin(),
                         sorted.replaced_large_values.end());
  install(&segment, std::move(*fresh), update);
  return twig_size;
}

Result<Flusher::Twig> Flusher::twig_of(const Segment& segment) {
  if (const Node* twig = segment.unwritten_twig()) return Twig{Shared<const Node>(twig), true};
  if (!segment.ref.exists()) return Twig{};
  if (Shared<const Node> twig = storage_.cache.hold(NodeId::of(segment.ref))) {
    return Twig{std::move(twig), true};
  }
  Result<Shared<const Node>> twig = read_inner_node(storage_, segment.ref, 0);
  DELTALEAF_TRY(twig);
  return Twig{std::move(*twig), false};
}

Result<Flusher::Segments> Flusher::make_segments(
    const std::vector<std::span<const Entry<LeafRef>>>& parts, Fences fences, Sequence flushed,
    bool write_now, bool cache_twigs, LeafUpdate& update) {
  Segments segments;

  for (std::size_t i = 0; i < parts.size(); ++i) {
    NodeRef ref;
    Shared<const Node> unwritten;
    if (!parts[i].empty() && write_now) {
      const Result<NodeRef> written = write_inner_node(storage_, 0, parts[i]);
      DELTALEAF_TRY(written);
      ref = *written;
      update.added.push_back({ref.address, 1});
      if (cache_twigs) {
        storage_.cache.insert(make_inner_node(storage_.pool, NodeId::of(ref), parts[i]));
      }
    } else if (!parts[i].empty()) {
      unwritten = make_inner_node(storage_.pool, {}, parts[i]);
    }
    ref.flushed = flushed;
    const Fences own{i == 0 ? fences.lower : parts[i].front().separator,
                     i + 1 == parts.size() ? fences.upper : parts[i + 1].front().separator};
    segments.emplace_back(Segment::create(storage_.pool, own, ref, std::move(unwritten)));
  }
  return segments;
}

void Flusher::install(Segment* replaced, Segments fresh, LeafUpdate& update) {
  const std::span<Segment* const> old(&replaced, 1);
  std::vector<Segment*> segments;
  for (std::unique_ptr<Segment>& segment : fresh) segments.push_back(segment.release());
  Leftovers leftovers(storage_.pool, old, segments);
  // Most are copied before writers have to wait.
  leftovers.copy();
  // Before the segments can be found: another flush may release these blocks at once.
  storage_.space.update(update.added, {});
  {
    const std::lock_guard lock(tree_.latch());
    leftovers.copy();
    tree_.replace(old, segments, update.released);
    tree_.count_leaves(update.leaf_change, update.page_byte_change);
  }
  storage_.space.update({}, update.released);
  for (const NodeId& leaf : update.outdated) storage_.cache.erase(leaf);
  counters_.log_appends += update.log_appends;
  counters_.rebases += update.rebases;
  storage_.reclaimer.collect();
  // A reader that was preempted keeps all that flushes retire, so it is waited for when that shows.
  storage_.cache.make_room(0);
}

}  // namespace deltaleaf::internal

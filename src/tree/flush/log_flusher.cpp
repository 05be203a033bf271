#include "tree/flush/log_flusher.h"

#include "tree/flush/settler.h"

#include "base/errors.h"
#include "tree/flush/twig_log_writer.h"

namespace deltaleaf::internal {

Status LogFlusher::flush(std::span<OrderedFlush> flushes, std::span<char> memory) {
  const Storage& storage = tree_.storage();
  TwigLogAppends appends(storage, memory);
  std::vector<std::pair<OrderedFlush*, LeafUpdate>> appended;
  appended.reserve(flushes.size());
  for (OrderedFlush& flush : flushes) {
    LeafUpdate update;
    std::optional<TwigLogRun> run = run_for(flush, update);
    if (run && run->blocks() == 0) {
      install(flush, flush.segment->ref, update);
    } else if (run && appends.add(flush.segment->ref, std::move(*run))) {
      appended.emplace_back(&flush, std::move(update));
    }
  }
  if (Status written = appends.write(); !written) {
    // A flush to the leaves reads the log again, and knows what to do about damage.
    return storage.disk.is_local_damage(written, storage.pool) ? Status{} : written;
  }
  for (std::size_t i = 0; i < appended.size(); ++i) {
    OrderedFlush& flush = *appended[i].first;
    LeafUpdate& update = appended[i].second;
    update.added = std::exchange(appends.claimed(i), {});
    const Status installed =
        catch_bad_alloc([&] { return install(flush, appends.twig(i), update), Status{}; });
    if (flush.segment) appends.claimed(i) = std::move(update.added);
    DELTALEAF_TRY(installed);
  }
  counters_.twig_log_appends += appended.size();
  return {};
}

std::optional<TwigLogRun> LogFlusher::run_for(const OrderedFlush& flush, LeafUpdate& update) {
  const Segment& segment = *flush.segment;
  if (segment.ref.log.room == 0) return std::nullopt;
  std::unique_lock lock(tree_.latch());
  if (flush.order.through < segment.flushed() || !flush.order.allows_log(segment) ||
      !logs_.may_take(segment.ref.log, segment.deltas.bytes())) {
    return std::nullopt;
  }
  const std::size_t count = segment.deltas.count();
  lock.unlock();
  const Storage& storage = tree_.storage();
  const StepShortener shorten{storage, tree_.rules, segment.prefix()};
  SortedDeltas sorted =
      sorter_.sort(segment.deltas, count, flush.order.through, SIZE_MAX, {}, std::cref(shorten));
  if ((!sorted.large_values.empty() && !storage.geometry.is_packed()) || !sorted.ranges.empty() ||
      (sorted.has_steps && !fit_a_log(sorted.newest, storage.geometry))) {
    return std::nullopt;
  }
  // A packed run grows in one piece, for which the pool would have to evict much of the cache. And
  // a budget that is far smaller than its data has none to spare for the small runs that it makes.
  TwigLogRun run =
      encode_run(sorted.newest, segment.prefix(), storage.geometry.compression,
                 logs_.drains_often() ? &run_memory_ : std::pmr::new_delete_resource());
  if (run.blocks() != 0 && !logs_.takes(segment.ref.log, run)) return std::nullopt;
  update.large_values = std::move(sorted.large_values);
  update.released = std::move(sorted.replaced_large_values);
  return run;
}

void LogFlusher::install(OrderedFlush& flush, NodeRef twig, LeafUpdate& update) {
  twig.flushed = flush.order.through;
  installer_.install({&flush.segment, 1},
                     {Segment::create(tree_.storage().pool, flush.segment->fences(), twig)},
                     update);
}

}  // namespace deltaleaf::internal

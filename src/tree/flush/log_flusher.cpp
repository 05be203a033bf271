#include "tree/flush/log_flusher.h"

#include "tree/flush/settler.h"

#include "base/errors.h"
#include "tree/flush/twig_log_writer.h"

namespace deltaleaf::internal {

Status LogFlusher::flush(std::span<OrderedFlush> flushes, std::span<char> memory) {
  const Storage& storage = tree_.storage();
  TwigLogAppends appends(storage, memory);
  std::vector<OrderedFlush*> appended;
  for (OrderedFlush& flush : flushes) {
    std::optional<TwigLogRun> run = run_for(flush);
    if (run && run->blocks() == 0) {
      install(flush, flush.segment->ref);
    } else if (run && appends.add(flush.segment->ref, std::move(*run))) {
      appended.push_back(&flush);
    }
  }
  if (Status written = appends.write(); !written) {
    // A flush to the leaves reads the log again, and knows what to do about damage.
    return storage.disk.is_local_damage(written, storage.pool) ? Status{} : written;
  }
  for (std::size_t i = 0; i < appended.size(); ++i) install(*appended[i], appends.twig(i));
  counters_.twig_log_appends += appended.size();
  return {};
}

std::optional<TwigLogRun> LogFlusher::run_for(const OrderedFlush& flush) {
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
  const SortedDeltas sorted =
      sorter_.sort(segment.deltas, count, flush.order.through, SIZE_MAX, {}, std::cref(shorten));
  if (!sorted.large_values.empty() || !sorted.ranges.empty() ||
      (sorted.has_steps && !fit_a_log(sorted.newest, storage.geometry))) {
    return std::nullopt;
  }
  TwigLogRun run = encode_run(sorted.newest, segment.prefix());
  if (run.blocks() != 0 && !logs_.takes(segment.ref.log, run)) return std::nullopt;
  return run;
}

void LogFlusher::install(OrderedFlush& flush, NodeRef twig) {
  twig.flushed = flush.order.through;
  LeafUpdate unchanged;
  installer_.install({&flush.segment, 1},
                     {Segment::create(tree_.storage().pool, flush.segment->fences(), twig)},
                     unchanged);
}

}  // namespace deltaleaf::internal

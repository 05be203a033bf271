#include "tree/flush/flusher.h"

#include <algorithm>
#include <mutex>

#include "base/errors.h"
#include "format/stored_key.h"
#include "tree/flush/segment_splitter.h"
#include "tree/flush/settler.h"

namespace deltaleaf::internal {
namespace {

// A twig whose flush wrote fewer blocks than this waits in memory for more flushes, if it may.
constexpr std::size_t kLeavesWorthATwig = 24;
// Sorting takes 24 B for each delta, which is more than small ones take themselves.
constexpr std::size_t kLimitBytesPerDelta = 32;

// A wave holds at least one leaf that is read whole, with a page's worth of deltas for its log.
std::size_t wave_bytes(const Storage& storage) {
  return std::max(storage.pool.plan().flush_wave,
                  (storage.geometry.extent_blocks() + 1) * kBlockSize);
}

std::size_t page_bytes(const Storage& storage) {
  return storage.geometry.page_blocks() * kBlockSize;
}

// The leaves that have any of the deltas, whose keys lack a prefix of this size.
std::vector<Entry<LeafRef>> leaves_with(DeltaSpan deltas, std::span<const Entry<LeafRef>> leaves,
                                        std::size_t prefix_size) {
  std::vector<Entry<LeafRef>> found;
  for (std::size_t i = 0; i < leaves.size() && !deltas.empty(); ++i) {
    const std::string_view upper = i + 1 == leaves.size() ? "" : leaves[i + 1].separator;
    if (upper.size() <= prefix_size || !deltas.take_below(after(upper, prefix_size)).empty()) {
      found.push_back(leaves[i]);
    }
  }
  return found;
}

}  // namespace

Flusher::Flusher(LiveTree& tree, Timeline& timeline, Installer& installer,
                 const TwigLogPolicy& logs, FlushCounters& counters)
    : tree_(tree),
      storage_(tree.storage()),
      timeline_(timeline),
      installer_(installer),
      logs_(logs),
      counters_(counters),
      workspace_(storage_.disk, storage_.pool, wave_bytes(storage_), page_bytes(storage_)),
      decoder_(storage_.pool),
      sorter_(storage_.pool),
      log_flusher_(tree, installer, logs, sorter_, counters) {}

FlushOutcome Flusher::flush(SegmentClaim segment, const FlushOrder& order) {
  try {
    OrderedFlush one{std::move(segment), order};
    if (Status logged = flush_to_logs({&one, 1}); !logged || !one.segment) return {logged};
    return attempt(std::move(one.segment), order);
  } catch (const std::bad_alloc&) {
    return {out_of_memory()};
  }
}

// On a device that is nearly full, logs keep removes from freeing any room.
Status Flusher::flush_to_logs(std::span<OrderedFlush> flushes) {
  if (!logs_.is_on() || thrift().pack) return {};
  DELTALEAF_TRY(storage_.state.check_device_writable());
  DELTALEAF_TRY(storage_.space.load());
  return log_flusher_.flush(flushes, workspace_.memory());
}

FlushOutcome Flusher::attempt(SegmentClaim segment, const FlushOrder& order) {
  Job job{std::move(segment), order};
  const Status status = catch_bad_alloc([&] { return run(job); });
  sorter_.trim();
  if (status) {
    counters_.log_appends += job.update.log_appends;
    counters_.rebases += job.update.rebases;
    counters_.records_expired += job.update.records_expired;
    if (job.log) ++counters_.twig_log_drains;
    return {.left_a_small_twig = job.left_a_small_twig,
            .lost_track_of_blocks = job.update.lost_track_of_blocks};
  }
  if (!job.segment) return {status};
  storage_.space.discard(job.update.added);
  if (!job.twig_is_damaged && !job.update.damaged_leaf) return {status};
  storage_.state.monitor.note(status);
  if (job.segment->damaged) {
    return {Error(status.error().code(),
                  status.error().message() + describe(job.segment->fences()) +
                      "; remove a range that has all those keys, or salvage the store")};
  }
  job.logged.reset();
  const Status isolated =
      SegmentSplitter(tree_, installer_).isolate(std::move(job.segment), job.update.damaged_leaf);
  return {isolated ? status : isolated, isolated.ok()};
}

Status Flusher::run(Job& job) {
  const Segment& segment = *job.segment;
  std::unique_lock lock(tree_.latch());
  job.count = segment.deltas.count();
  job.bytes = segment.deltas.bytes();
  lock.unlock();

  DELTALEAF_TRY(storage_.state.check_device_writable());
  DELTALEAF_TRY(storage_.space.load());
  const Rewrite& rewrite = job.order.rewrite;
  LeafUpdate& update = job.update;
  const Result<Installer::Twig> twig = read_twig(job);
  DELTALEAF_TRY(twig);
  std::vector<Entry<LeafRef>> leaves;
  if (twig->node) leaves = entries_of<LeafRef>(*twig->node, segment.fences().lower);
  Result<SortedDeltas> sorted = sort(job);
  DELTALEAF_TRY(sorted);
  if (should_start_log(job, leaves, *sorted)) {
    const Result<bool> started = start_logs(job, leaves, twig->was_in_memory);
    if (!started || *started) return started.status();
  }
  const Sequence through = sorted->through;
  update.large_values = std::move(sorted->large_values);
  DELTALEAF_TRY(update_leaves(job, leaves, std::move(*sorted)));
  if (rewrite.move_below && job.count == 0 && update.added.empty() && segment.ref.log.room == 0 &&
      !has_nodes_past(segment, *rewrite.move_below)) {
    return {};
  }

  // A log would be drained at once by the next large value. A packed twig without one gets it
  // later.
  const bool had_use_for_log = segment.ref.log.delta_blocks > 1;
  const bool get_logs =
      job.order.allows_log(segment) && !thrift().pack && logs_.is_on() &&
      logs_.is_thin(job.bytes, leaves) &&
      (had_use_for_log || (update.large_values.empty() && !storage_.geometry.is_packed()));
  const auto parts =
      get_logs ? logs_.split_for_logs(update.entries) : split_into_nodes<LeafRef>(update.entries);
  // A sequential fill never returns to the twigs that it splits off, so they must not pile up.
  const bool splits = parts.size() > 1;
  const bool write_now = splits || get_logs ||
                         update.log_appends + update.added.size() >= kLeavesWorthATwig ||
                         rewrite.move_below || storage_.state.is_full() ||
                         tree_.unwritten_twig_bytes() > storage_.pool.plan().unwritten_twigs();
  Installer::Twigs twigs{.are_written = write_now, .are_cached = twig->was_in_memory && !splits};
  if (get_logs) twigs.logs = NewLog::next;
  const Result<Installer::Segments> fresh =
      installer_.make_segments(parts, segment.fences(), through, twigs, update);
  DELTALEAF_TRY(fresh);
  job.left_a_small_twig = !splits && logs_.is_small(update.entries);
  installer_.install({&job.segment, 1}, *fresh, update);
  return {};
}

// Packed leaves may have no room for a log, so even the first thin flush would rebase them all.
bool Flusher::should_start_log(const Job& job, Leaves leaves, const SortedDeltas& sorted) const {
  const Segment& segment = *job.segment;
  if (!storage_.geometry.is_packed() || !job.order.may_defer || segment.ref.log.room != 0 ||
      !job.order.allows_log(segment) || leaves.empty() || !logs_.is_on() || thrift().pack) {
    return false;
  }
  std::size_t bytes = job.bytes;
  for (const Run& value : sorted.large_values) bytes += value.blocks * kBlockSize;
  return logs_.is_thin(bytes, leaves_with(sorted.newest, leaves, segment.prefix().size()));
}

// The deltas stay pending. False if the device has no room for the logs.
Result<bool> Flusher::start_logs(Job& job, Leaves leaves, bool was_in_memory) {
  const Segment& segment = *job.segment;
  const Result<Installer::Segments> fresh = installer_.make_segments(
      logs_.split_for_logs(leaves), segment.fences(), segment.flushed(),
      {.are_written = true, .are_cached = was_in_memory, .logs = NewLog::first}, job.update);
  DELTALEAF_TRY(fresh);
  if (std::ranges::all_of(*fresh, [](const auto& part) { return part->ref.log.room != 0; })) {
    return installer_.install({&job.segment, 1}, *fresh, job.update);
  }
  storage_.space.discard(std::exchange(job.update.added, {}));
  return false;
}

// Whether the flush will take a range removal of all of the segment's keys.
bool Flusher::is_all_removed(const Job& job) const {
  const Segment& segment = *job.segment;
  bool found = false;
  if (segment.ranges == 0) return found;
  std::size_t before = 0;
  DeltaBuffer::Reader reader(segment.deltas);
  for (DeltaBuffer::Delta delta;
       !found && reader.peek(delta) && delta.sequence <= job.order.through &&
       before++ < enough(job.order);
       reader.advance(delta)) {
    found = range_end(delta.record) == std::string_view{} &&
            delta.record.key == after(segment.fences().lower, segment.prefix().size());
  }
  return found;
}

std::size_t Flusher::enough(const FlushOrder& order) const {
  return order.take_all ? SIZE_MAX : tree_.queue().segment_limit() / kLimitBytesPerDelta;
}

Result<Installer::Twig> Flusher::try_read_twig(Job& job) {
  const Segment& segment = *job.segment;
  const std::optional<Fences>& erase = job.order.rewrite.erase;
  const TwigLogRef& log = segment.ref.log;
  if (log.empty()) return installer_.twig_of(segment);
  const bool drops_log = (erase && erase->covers(segment.fences())) || is_all_removed(job);
  if (drops_log && !log.is_packed()) return installer_.twig_of(segment);
  // Blocks outside a log's room can be freed only by someone who has seen where they are.
  Result<LoggedTwig> read = read_logged_twig(storage_, segment.ref);
  DELTALEAF_TRY(read);
  job.update.released = packed_runs_of(*read->summary, segment.ref);
  if (drops_log && log.large_blocks == 0) return Installer::Twig{std::move(read->twig)};
  // Each slice sorts the pending deltas again. And whether a twig is dropped for its damage must be
  // known before any of its leaves is written.
  const std::size_t slice_weight =
      erase ? SIZE_MAX : std::max(storage_.pool.plan().twig_log, job.bytes);
  job.log.emplace(std::move(*read), segment.ref, segment.fences(), slice_weight);
  const Status first = job.log->read(storage_, 0, workspace_.memory(), job.logged.emplace());
  if (first) return Installer::Twig{job.log->twig()};
  job.log.reset();
  job.logged.reset();
  return first;
}

Status Flusher::read_slice(Job& job, std::size_t slice) {
  const auto read = [&] {
    return job.log->read(storage_, slice, workspace_.memory(), job.logged.emplace());
  };
  Status status = read();
  if (failed_with(status, ErrorCode::io)) status = read();
  job.twig_is_damaged = !status && storage_.disk.is_local_damage(status, storage_.pool);
  return status;
}

// Any of a twig's keys may be in its log, so damage there counts as damage of the twig.
Result<Installer::Twig> Flusher::read_twig(Job& job) {
  Result<Installer::Twig> twig = try_read_twig(job);
  // One failed read does not show that the block is bad.
  if (failed_with(twig.status(), ErrorCode::io)) twig = try_read_twig(job);
  if (twig || !storage_.disk.is_local_damage(twig.status(), storage_.pool)) return twig;
  if (!job.order.rewrite.may_drop_unread(job.segment->fences())) {
    job.twig_is_damaged = true;
    return twig;
  }

  job.update.lost_track_of_blocks = true;
  return Installer::Twig{};
}

Result<SortedDeltas> Flusher::sort(const Job& job) {
  const Segment& segment = *job.segment;
  const FlushOrder& order = job.order;
  const DeltaBuffer none;
  const StepShortener shorten{storage_, tree_.rules, segment.prefix()};
  SortedDeltas sorted = sorter_.sort(segment.deltas, job.count, order.through, enough(order),
                                     job.logged ? *job.logged : none, std::cref(shorten));
  if (!storage_.state.require(sorted.through >= segment.flushed(), "a flush went back in time")) {
    return storage_.state.check_device_writable();
  }
  if (const std::optional<Fences>& erase = order.rewrite.erase) {
    const auto count_below = [&](std::string_view key) {
      if (key.starts_with(segment.prefix()))
        return sorted.newest.count_below(after(key, segment.prefix().size()));
      return key < segment.prefix() ? 0 : sorted.newest.size();
    };
    sorter_.erase(sorted, count_below(erase->lower), count_below(erase->upper));
  }
  return sorted;
}

Status Flusher::update_leaves(Job& job, Leaves leaves, SortedDeltas sorted) {
  // A sequential fill has one flusher at work and memory to spare, so it gets deeper batches.
  std::optional<Workspace> wider;
  if (const std::size_t size = round_up(std::min(job.bytes, kMiB), kBlockSize);
      size > 2 * workspace_.size() && storage_.cache.has_room(3 * size)) {
    wider.emplace(storage_.disk, storage_.pool, size, page_bytes(storage_));
  }
  const Cleanup cleanup = cleanup_for(job, sorted);
  const std::string_view prefix = job.segment->prefix();
  Thrift savings = thrift(job.order);
  savings.short_logs = job.log && logs_.drains_often();
  LeafUpdater updater(storage_, wider ? *wider : workspace_, decoder_, prefix, job.order.rewrite,
                      cleanup, savings, job.update);
  const std::size_t slices = job.log ? job.log->count() : 1;
  std::vector<Run> replaced;
  for (std::size_t slice = 0; slice < slices; ++slice) {
    if (slice != 0) {
      DELTALEAF_TRY(read_slice(job, slice));
      Result<SortedDeltas> next = sort(job);
      DELTALEAF_TRY(next);
      sorted = std::move(*next);
    }
    Fences fences = job.segment->fences();
    Leaves own = leaves;
    if (slices > 1) {
      fences = job.log->fences(slice);
      own = leaves.first(job.log->first_leaf(slice + 1)).subspan(job.log->first_leaf(slice));
      if (slice != 0) sorted.newest.take_below(after(fences.lower, prefix.size()));
      if (slice + 1 != slices) {
        sorted.newest = sorted.newest.take_below(after(fences.upper, prefix.size()));
      }
    }
    DELTALEAF_TRY(updater.update(own, fences, sorted));
    replaced.insert(replaced.end(), sorted.replaced_large_values.begin(),
                    sorted.replaced_large_values.end());
  }
  // Every slice has seen those that are pending.
  std::ranges::sort(replaced, {}, &Run::start);
  std::ranges::unique_copy(replaced, std::back_inserter(job.update.released), {}, &Run::start);
  return updater.finish();
}

Cleanup Flusher::cleanup_for(const Job& job, const SortedDeltas& sorted) {
  const Segment& segment = *job.segment;
  Cleanup cleanup{tree_.rules};
  const auto erase = [&](std::string_view lower, std::string_view upper) {
    cleanup.erased.add(std::string(lower), std::string(upper.empty() ? kEndOfKeys : upper));
  };
  if (const std::optional<Fences>& range = job.order.rewrite.erase)
    erase(range->lower, range->upper);
  for (const PendingRange& range : sorted.ranges) {
    const auto [lower, upper] = segment.whole_range(range.begin, range.end);
    erase(lower, upper);
  }
  if (tree_.rules.features().expiring_trees == 0 || !tree_.is_recovered) return cleanup;

  // An operand that stays pending must still find the record that was there when it came. Those
  // that are committed after the latch was taken have no earlier time than the horizon.
  cleanup.horizon = timeline_.expiry_horizon();
  static_cast<void>(std::lock_guard(tree_.latch()));
  DeltaBuffer::Reader later(segment.deltas);
  later.skip_through(sorted.through);
  for (DeltaBuffer::Delta delta; later.peek(delta); later.advance(delta)) {
    if (const Time at = first_step(delta.record).at; at != 0)
      cleanup.horizon = std::min(cleanup.horizon, at);
  }
  return cleanup;
}

Thrift Flusher::thrift(const FlushOrder& order) const {
  const Space& space = storage_.space;
  const bool full = storage_.state.is_full();
  const bool pack = full || (space.cannot_grow() && space.free_blocks() < space.tree_blocks() / 16);
  // Leaves that fill up together also split together, which no headroom covers. So each keeps some
  // room for the puts that are still pending when the last extents have gone.
  const std::uint64_t last_blocks =
      space.tree_blocks() / 32 + 4 * storage_.geometry.usual_extent_blocks();
  const bool keeps_room = space.cannot_grow() && !storage_.geometry.is_packed() &&
                          space.free_blocks() + space.garbage_blocks() >= last_blocks;
  return {.pack = pack,
          .leaf_weight = keeps_room ? kMaxLeafWeight / 8 * 7 : kMaxLeafWeight,
          .fold_removes = full && storage_.disk.flash_ran_out(),
          .stop_when_full = !full,
          .bare_pages = pack || order.to_leaves || order.rewrite.any()};
}

bool Flusher::has_nodes_past(const Segment& segment, Address limit) {
  const std::lock_guard lock(tree_.latch());
  return segment.ref.address >= limit ||
         std::ranges::any_of(
             tree_.path_to(segment.fences().lower),
             [&](const LiveTree::Step& step) { return step.branch->ref.address >= limit; });
}

}  // namespace deltaleaf::internal

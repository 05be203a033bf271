#include "tree/flush/flush_scheduler.h"

#include "base/errors.h"
#include "tree/flush/segment_splitter.h"
#include "tree/flush/twig_joiner.h"

namespace deltaleaf::internal {

using namespace std::chrono_literals;

FlushScheduler::Pause::Pause(FlushScheduler& scheduler) : scheduler_(scheduler) {
  while (true) {
    const Signal::Ticket ticket = scheduler.progress_.ticket();
    {
      const std::lock_guard lock(scheduler.mutex_);
      scheduler.paused_ = true;
      if (scheduler.running_ == 0) return;
    }
    scheduler.progress_.wait(ticket, 1s);
  }
}

FlushScheduler::Pause::~Pause() {
  {
    const std::lock_guard lock(scheduler_.mutex_);
    scheduler_.paused_ = false;
    if (!scheduler_.keeps_flushers_) scheduler_.idle_.clear();
  }
  scheduler_.progress_.notify();
  if (scheduler_.has_work()) scheduler_.work_.wake();
}

Flusher& FlushScheduler::Pause::flusher() const {
  const std::lock_guard lock(scheduler_.mutex_);
  if (scheduler_.idle_.empty()) scheduler_.idle_.push_back(scheduler_.new_flusher());
  return *scheduler_.idle_.front();
}

Result<SegmentClaim> FlushScheduler::Pause::claim(std::string_view key) const {
  LiveTree& tree = scheduler_.tree_;
  // Only the holder of the pause drops branches from memory.
  DELTALEAF_TRY(tree.load_path(key));
  const std::lock_guard latch(tree.latch());
  return SegmentClaim(tree, *tree.segment_for(key));
}

Result<FlushScheduler::Pause::Rewritten> FlushScheduler::Pause::rewrite(
    std::string_view key, const Rewrite& rewrite) const {
  const FlushOrder order{scheduler_.timeline_.flush_limit(), true, rewrite};
  while (true) {
    Result<SegmentClaim> segment = claim(key);
    DELTALEAF_TRY(segment);
    std::string upper((*segment)->fences().upper);
    const FlushOutcome outcome = flusher().flush(std::move(*segment), order);
    if (outcome.isolated_damage) continue;
    DELTALEAF_TRY(outcome.status);
    if (outcome.left_a_small_twig && !rewrite.move_below) {
      // A neighbour's deltas may be among those that are still to be erased.
      TwigJoiner(scheduler_.tree_, scheduler_.installer_, rewrite.erase ? nullptr : &flusher())
          .join_around(key, order.through);
    }
    // What fails to leave memory now is tried again after the next flush.
    static_cast<void>(scheduler_.tidy_history());
    return Rewritten{std::move(upper), outcome.lost_track_of_blocks};
  }
}

Status FlushScheduler::Pause::flush_alone(std::string_view key, Sequence through,
                                          bool may_join) const {
  Result<SegmentClaim> segment = claim(key);
  DELTALEAF_TRY(segment);
  const FlushOrder order{std::max(through, (*segment)->flushed()), true};
  const FlushOutcome outcome = flusher().flush(std::move(*segment), order);
  if (outcome.left_a_small_twig && may_join) {
    TwigJoiner(scheduler_.tree_, scheduler_.installer_, nullptr).join_around(key, order.through);
  }
  static_cast<void>(scheduler_.tidy_history());
  return outcome.isolated_damage ? Status{} : outcome.status;
}

Result<bool> FlushScheduler::Pause::halve(std::string_view key) const {
  Result<SegmentClaim> segment = claim(key);
  DELTALEAF_TRY(segment);
  return SegmentSplitter(scheduler_.tree_, scheduler_.installer_).halve(std::move(*segment));
}

Status FlushScheduler::Pause::narrow(std::string_view key, Fences range) const {
  while (true) {
    Result<SegmentClaim> segment = claim(key);
    DELTALEAF_TRY(segment);
    const Fences fences = (*segment)->fences();
    if (range.covers(fences)) return {};
    const Result<bool> parted =
        SegmentSplitter(scheduler_.tree_, scheduler_.installer_)
            .set_apart(*segment, fences.lower < range.lower ? range.lower : range.upper);
    if (!parted || !*parted) return parted.status();
  }
}

void FlushScheduler::Pause::join_twigs(std::string_view key) const {
  Flusher* own = nullptr;
  const auto prepare = [&] {
    own = &flusher();
    return scheduler_.tree_.load_path(key);
  };
  if (!catch_bad_alloc(prepare)) return;
  TwigJoiner(scheduler_.tree_, scheduler_.installer_, own)
      .join_around(key, scheduler_.timeline_.flush_limit());
}

FlushScheduler::FlushScheduler(LiveTree& tree, History& history, Timeline& timeline,
                               const MemoryLimits& limits, const TwigLogPolicy& logs,
                               std::size_t flushers)
    : tree_(tree),
      history_(history),
      timeline_(timeline),
      limits_(limits),
      logs_(logs),
      flushers_(flushers),
      keeps_flushers_(!tree.storage().pool.plan().is_shared),
      installer_(tree, history, logs) {
  for (std::size_t i = 0; keeps_flushers_ && i < flushers; ++i) idle_.push_back(new_flusher());
}

std::unique_ptr<Flusher> FlushScheduler::new_flusher() {
  return std::make_unique<Flusher>(tree_, timeline_, installer_, logs_, counters_);
}

// It goes on picking for as long as the segments look as if their twigs' logs will take them.
std::span<OrderedFlush> FlushScheduler::claim(const Pick& pick, bool to_leaves,
                                              std::span<OrderedFlush> batch) {
  const Sequence limit = timeline_.flush_limit();
  const std::lock_guard latch(tree_.latch());
  std::size_t count = 0;
  while (count < batch.size()) {
    FlushOrder order{.through = limit,
                     .to_leaves = to_leaves,
                     .may_defer = !tree_.storage().state.in_overhaul()};
    Segment* picked = pick(order.through, count != 0);
    if (picked == nullptr) break;
    // Undoing an overhaul takes its flushes back, so none may end at a commit that readers see.
    order.take_all = tree_.storage().state.in_overhaul() && !picked->deltas.empty() &&
                     picked->deltas.oldest() <= timeline_.visible();
    // Replay takes deltas that were logged again all or not at all.
    order.take_all |= picked->damaged;
    order.through = std::max(order.through, picked->flushed());
    batch[count++] = {SegmentClaim(tree_, *picked), order};
    if (!order.allows_log(*picked) || !logs_.may_take(picked->ref.log, picked->deltas.bytes()))
      break;
  }
  return batch.first(count);
}

Status FlushScheduler::flush_all(Flusher& flusher, std::span<OrderedFlush> flushes) {
  if (flushes.size() > 1) {
    DELTALEAF_TRY(flusher.flush_to_logs(flushes));
  }
  for (OrderedFlush& flush : flushes) {
    if (!flush.segment) continue;
    DELTALEAF_TRY(flush_and_join(flusher, std::move(flush.segment), flush.order));
  }
  return tidy_history();
}

Result<bool> FlushScheduler::flush_one(const Pick& pick, bool to_leaves) {
  std::array<OrderedFlush, TwigLogPolicy::kFlushesPerBatch> batch;
  std::unique_lock lock(mutex_);
  if (paused_ || running_ == flushers_) return false;
  const std::span<OrderedFlush> picked = claim(pick, to_leaves, batch);
  if (picked.empty()) return false;
  std::unique_ptr<Flusher> flusher;
  if (keeps_flushers_) {
    flusher = std::move(idle_.back());
    idle_.pop_back();
  }
  const bool has_idle_flusher = ++running_ < flushers_;
  lock.unlock();
  // Each wakes the next, or after a pause only one would be at work.
  if (has_idle_flusher && (has_work() || drain_through_ != Sequence::none)) work_.wake();

  const Status flushed = catch_bad_alloc([&] {
    const Stopwatch timed(tree_.storage().state.monitor.flushes);
    return flush_all(flusher ? *flusher : *new_flusher(), picked);
  });

  // A pause must find no claim left.
  for (OrderedFlush& flush : picked) flush.segment = {};
  lock.lock();
  if (flusher) idle_.push_back(std::move(flusher));
  --running_;
  lock.unlock();
  progress_.notify();
  DELTALEAF_TRY(flushed);
  return true;
}

Status FlushScheduler::flush_and_join(Flusher& flusher, SegmentClaim segment,
                                      const FlushOrder& order) {
  const std::string lower(segment->fences().lower);
  const FlushOutcome outcome = flusher.flush(std::move(segment), order);
  if (outcome.isolated_damage) return {};
  DELTALEAF_TRY(outcome.status);
  if (outcome.left_a_small_twig)
    TwigJoiner(tree_, installer_, &flusher).join_around(lower, order.through);
  return {};
}

Status FlushScheduler::tidy_history() {
  return catch_bad_alloc([&] {
    history_.sweep();
    Status paged = history_.page_out();
    // A reader that was preempted keeps all that flushes retire, so it is waited for when that
    // shows.
    tree_.storage().reclaimer.collect();
    tree_.storage().cache.make_room(0);
    return paged;
  });
}

Segment* FlushScheduler::pick_for(Shortage shortage, Sequence& through, bool joins_others) {
  const FlushQueue& queue = tree_.queue();
  const StoreState& state = tree_.storage().state;
  if (state.is_full()) return nullptr;
  if (Segment* overdue = queue.oldest(std::min<Sequence>(drain_through_, through))) return overdue;
  if (Segment* cut = queue.cut_off(through)) return cut;
  if (tree_.has_emptied_segment.exchange(false)) {
    if (Segment* emptied = queue.emptied(through)) {
      tree_.has_emptied_segment = true;
      return emptied;
    }
  }
  Segment* fullest = joins_others || shortage.is_certain || limits_.wants_flush(shortage.incoming)
                         ? queue.fullest()
                         : nullptr;
  if (fullest == nullptr || fullest->deltas.oldest() > through) return nullptr;
  // In a store with few twigs, a whole batch would take much of the buffer early.
  if (joins_others && queue.claimed_bytes() > queue.bytes() / 32) return nullptr;
  // Stopping just short of a recent snapshot loses little, and then nothing has to be kept for it.
  const Sequence snapshot = timeline_.oldest_unpassed();
  const DeltaBuffer& deltas = fullest->deltas;
  if (snapshot < through && !state.in_overhaul() &&
      8 * deltas.bytes_through(snapshot) >= 7 * deltas.bytes()) {
    through = snapshot;
  }
  return fullest;
}

// A request that cannot be met now is dropped. Readers that still mind the log will ask again.
Result<bool> FlushScheduler::drain_log_for_readers() {
  const std::optional<std::string> key = tree_.drain_requests.take();
  const StoreState& state = tree_.storage().state;
  const auto is_free = [&] { return !state.is_full() && !state.in_overhaul(); };
  if (!key || !is_free() || !state.check_writable() || !tree_.load_path(*key)) return false;
  const auto pick = [&](Sequence&, bool) {
    Segment* segment = is_free() ? tree_.segment_for(*key) : nullptr;
    const bool suits =
        segment != nullptr && !segment->claimed && !segment->damaged && !segment->ref.log.empty();
    return suits ? segment : nullptr;
  };
  return flush_one(std::cref(pick), true);
}

Result<bool> FlushScheduler::step(Shortage shortage) {
  if (Result<bool> drained = drain_log_for_readers(); !drained || *drained) return drained;
  const auto pick = [&](Sequence& through, bool joins_others) {
    return pick_for(shortage, through, joins_others);
  };
  return flush_one(std::cref(pick));
}

Status FlushScheduler::drain(Sequence through) {
  const auto pick = [&](Sequence& limit, bool) {
    return tree_.queue().oldest(std::min(through, limit));
  };
  drain_through_ = through;
  Status status;
  while (status) {
    const Signal::Ticket ticket = progress_.ticket();
    {
      const std::lock_guard latch(tree_.latch());
      if (tree_.queue().oldest_flushable() > through) break;
    }
    work_.wake();
    const Result<bool> flushed = flush_one(std::cref(pick));
    status = flushed ? tree_.storage().state.check_device_writable() : flushed.status();
    if (status && !*flushed) progress_.wait(ticket, 10ms);
  }
  drain_through_ = Sequence::none;
  return status;
}

Status FlushScheduler::flush_to_leaves(std::string_view key) {
  const StoreState& state = tree_.storage().state;
  bool must_wait = true;
  const auto pick = [&](Sequence&, bool) -> Segment* {
    Segment* segment = tree_.segment_for(key);
    must_wait = segment == nullptr || !segment->damaged;
    return must_wait && segment != nullptr && !segment->claimed ? segment : nullptr;
  };
  while (!state.in_overhaul()) {
    const Signal::Ticket ticket = progress_.ticket();
    DELTALEAF_TRY(state.check_writable());
    DELTALEAF_TRY(tree_.load_path(key));
    const Result<bool> flushed = flush_one(std::cref(pick), true);
    if (!flushed || *flushed || !must_wait) return flushed.status();
    progress_.wait(ticket, 10ms);
  }
  return {};
}

Status FlushScheduler::flush_cut_off(Sequence through) {
  const StoreState& state = tree_.storage().state;
  bool any_left = true;
  const auto pick = [&](Sequence& limit, bool) {
    any_left = tree_.queue().cut_off(std::min(through, limit), true) != nullptr;
    return tree_.queue().cut_off(std::min(through, limit));
  };
  while (any_left && !state.is_full() && !state.in_overhaul()) {
    const Signal::Ticket ticket = progress_.ticket();
    DELTALEAF_TRY(state.check_writable());
    const Result<bool> flushed = flush_one(std::cref(pick));
    DELTALEAF_TRY(flushed);
    if (!*flushed && any_left) progress_.wait(ticket, 10ms);
  }
  return {};
}

Status FlushScheduler::retry_damaged(std::string_view key) {
  bool is_damaged = true;
  const auto pick = [&](Sequence&, bool) {
    Segment* segment = tree_.segment_for(key);
    is_damaged = segment != nullptr && segment->damaged;
    return is_damaged && !segment->claimed ? segment : nullptr;
  };
  while (true) {
    const Signal::Ticket ticket = progress_.ticket();
    const Result<bool> flushed = flush_one(std::cref(pick));
    if (!flushed || *flushed || !is_damaged) return flushed.status();
    DELTALEAF_TRY(tree_.storage().state.check_device_writable());
    progress_.wait(ticket, 10ms);
  }
}

}  // namespace deltaleaf::internal

#include "db/flush_scheduler.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBudgetPerFlusher = 2 * kMiB;
constexpr std::size_t kWaveShare = 48;

// A wave holds at least one leaf that is read whole, with a page's worth of deltas for its log.
std::size_t wave_bytes(const Storage& storage) {
  const Geometry& geometry = storage.geometry;
  const std::size_t least = (geometry.extent_blocks() + 1) * kBlockSize;
  return std::clamp(round_up(storage.pool.capacity() / kWaveShare, kBlockSize), least, kMiB);
}

}  // namespace

std::size_t flusher_count(const Options& options) {
  if (options.read_only) return 0;
  return std::max<std::size_t>(
      1, std::min<std::size_t>(options.flush_threads, options.memory_budget / kBudgetPerFlusher));
}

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
  }
  scheduler_.progress_.notify();
  scheduler_.work_.notify();
}

Result<std::string> FlushScheduler::Pause::operate(std::string_view key, Sequence horizon,
                                                   const Surgery& surgery) const {
  LiveTree& tree = scheduler_.tree_;
  std::unique_lock latch(tree.latch());
  const Result<Segment*> segment = tree.segment_for(key);
  DELTALEAF_TRY(segment);
  std::string upper((*segment)->fences().upper);
  tree.queue().claim(**segment);
  latch.unlock();
  DELTALEAF_TRY(flusher().flush(**segment, horizon, surgery));
  return upper;
}

FlushScheduler::FlushScheduler(LiveTree& tree, Timeline& timeline, const MemoryLimits& limits,
                               std::size_t flushers)
    : tree_(tree), timeline_(timeline), limits_(limits) {
  for (std::size_t i = 0; i < flushers; ++i) {
    idle_.push_back(std::make_unique<Flusher>(tree, counters_, wave_bytes(tree.storage())));
  }
}

Result<bool> FlushScheduler::flush_one(const Pick& pick) {
  std::unique_lock lock(mutex_);
  if (paused_ || idle_.empty()) return false;
  const Timeline::Horizon horizon = timeline_.horizon();
  Segment* segment = nullptr;
  {
    const std::lock_guard latch(tree_.latch());
    segment = pick(tree_.queue(), horizon);
    if (segment == nullptr) return false;
    tree_.queue().claim(*segment);
  }
  std::unique_ptr<Flusher> flusher = std::move(idle_.back());
  idle_.pop_back();
  ++running_;
  lock.unlock();

  const Status flushed = flusher->flush(*segment, horizon.sequence);

  lock.lock();
  idle_.push_back(std::move(flusher));
  --running_;
  lock.unlock();
  progress_.notify();
  DELTALEAF_TRY(flushed);
  return true;
}

Result<FlushScheduler::Step> FlushScheduler::step(std::size_t incoming) {
  bool held_back = false;
  const Result<bool> flushed = flush_one([&](const FlushQueue& queue, Timeline::Horizon horizon) {
    Segment* segment = queue.oldest(std::min<Sequence>(drain_through_, horizon.sequence));
    if (segment != nullptr || !limits_.wants_flush(incoming)) return segment;
    segment = queue.fullest();
    const DeltaBuffer& deltas = segment->deltas;
    held_back =
        horizon.held_by_snapshot && 2 * deltas.bytes_through(horizon.sequence) < deltas.bytes();
    return held_back || deltas.oldest() > horizon.sequence ? nullptr : segment;
  });
  DELTALEAF_TRY(flushed);
  return *flushed ? Step::flushed : held_back ? Step::held_back : Step::idle;
}

Status FlushScheduler::drain(Sequence through) {
  drain_through_ = through;
  Status status;
  while (status) {
    const Signal::Ticket ticket = progress_.ticket();
    {
      const std::lock_guard latch(tree_.latch());
      if (tree_.queue().oldest_sequence() > through) break;
    }
    work_.notify();
    const Result<bool> flushed = flush_one([&](const FlushQueue& queue, Timeline::Horizon horizon) {
      return queue.oldest(std::min(through, horizon.sequence));
    });
    status = flushed.status();
    if (flushed && !*flushed) progress_.wait(ticket, 10ms);
  }
  drain_through_ = Sequence::none;
  return status;
}

Segment* FlushScheduler::claim_most_removing(Sequence horizon) {
  const std::lock_guard latch(tree_.latch());
  Segment* segment = tree_.queue().most_removing(horizon);
  if (segment != nullptr) tree_.queue().claim(*segment);
  return segment;
}

Result<bool> FlushScheduler::flush_removes() {
  const Pause pause(*this);
  const Sequence horizon = timeline_.horizon().sequence;
  Segment* segment = claim_most_removing(horizon);
  if (segment == nullptr) return false;
  DELTALEAF_TRY(pause.flusher().flush_alone(*segment, horizon));
  return true;
}

Result<bool> FlushScheduler::halve_removes() {
  const Pause pause(*this);
  Segment* segment = claim_most_removing(timeline_.horizon().sequence);
  return segment == nullptr ? Result<bool>(false) : pause.flusher().halve(*segment);
}

}  // namespace deltaleaf::internal

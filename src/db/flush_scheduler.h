#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/signal.h"
#include "db/memory_limits.h"
#include "db/timeline.h"
#include "tree/flusher.h"

namespace deltaleaf::internal {

/// Picks the segment to flush next. It has no threads: workers, writers that would otherwise wait,
/// and checkpoints all call it, and each hears of its own failure.
class FlushScheduler {
 public:
  enum class Step : std::uint8_t {
    flushed,
    /// Nothing to do, or others are doing it.
    idle,
    /// A snapshot keeps the flush from freeing much. It is time for a cut.
    held_back,
  };

  /// While it lives, no flush runs but those made through it.
  class Pause {
   public:
    explicit Pause(FlushScheduler& scheduler);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

    [[nodiscard]] Flusher& flusher() const { return *scheduler_.idle_.front(); }
    /// Flushes the segment that `key` belongs to, and returns its upper fence.
    Result<std::string> operate(std::string_view key, Sequence horizon,
                                const Surgery& surgery) const;

   private:
    FlushScheduler& scheduler_;
  };

  FlushScheduler(LiveTree& tree, Timeline& timeline, const MemoryLimits& limits,
                 std::size_t flushers);

  /// Flushes one segment if a drain or memory calls for it, with `incoming` more bytes.
  Result<Step> step(std::size_t incoming = 0);
  /// Returns when every commit up to `through`, which the horizon has reached, is in its leaf.
  /// One thread at a time.
  Status drain(Sequence through);
  /// Flushes the segment that is richest in removes. False if none has any that may be flushed.
  Result<bool> flush_removes();
  /// Halves that segment instead, for a device that lacks the room to flush it whole.
  Result<bool> halve_removes();

  /// Notified when there may be work, and whenever a flush or a pause ends.
  Signal& work() { return work_; }
  Signal& progress() { return progress_; }
  [[nodiscard]] const FlushCounters& counters() const { return counters_; }

 private:
  using Pick = std::function<Segment*(const FlushQueue&, Timeline::Horizon)>;

  Result<bool> flush_one(const Pick& pick);
  Segment* claim_most_removing(Sequence horizon);

  LiveTree& tree_;
  Timeline& timeline_;
  const MemoryLimits& limits_;
  FlushCounters counters_;
  Signal work_;
  Signal progress_;
  Published<Sequence> drain_through_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Flusher>> idle_;
  std::size_t running_ = 0;
  bool paused_ = false;
};

/// How many flushers a budget can afford, of those asked for.
std::size_t flusher_count(const Options& options);

}  // namespace deltaleaf::internal

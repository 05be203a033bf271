#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/executor.h"
#include "base/signal.h"
#include "tree/flush/flusher.h"
#include "tree/flush/memory_limits.h"
#include "versions/timeline.h"

namespace deltaleaf::internal {

/// Picks the segment to flush next. It has no threads: workers, writers that would otherwise wait,
/// and checkpoints all call it, and each hears of its own failure.
class FlushScheduler {
 public:
  /// While it lives, no flush runs but those made through it. It is for the checkpoint lock's
  /// holder.
  class Pause {
   public:
    struct Rewritten {
      /// Where the next segment starts. Empty after the last.
      std::string upper;
      bool lost_track_of_blocks = false;
    };

    explicit Pause(FlushScheduler& scheduler);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

    /// Flushes the segment that `key` belongs to.
    Result<Rewritten> rewrite(std::string_view key, const Rewrite& rewrite) const;
    /// The same up to a commit, for a device with little room: no other segment is flushed. If it
    /// `may_join`, a small twig joins those of its neighbours that need no flush for that.
    Status flush_alone(std::string_view key, Sequence through, bool may_join) const;
    /// Parts that segment in two, and leaves its leaves alone. False if it has one leaf.
    Result<bool> halve(std::string_view key) const;
    /// Parts that segment in the same way, until it lies within `range` or has one leaf.
    Status narrow(std::string_view key, Fences range) const;
    /// Joins that segment's twig with its neighbours, if it is small.
    void join_twigs(std::string_view key) const;

   private:
    Result<SegmentClaim> claim(std::string_view key) const;
    [[nodiscard]] Flusher& flusher() const;

    FlushScheduler& scheduler_;
  };

  /// What a writer lacks, and a flush can give.
  struct Shortage {
    /// Bytes that it is about to add.
    std::size_t incoming = 0;
    /// The caller knows of a need that the limits do not show, such as room on the device.
    bool is_certain = false;
  };

  FlushScheduler(LiveTree& tree, History& history, Timeline& timeline, const MemoryLimits& limits,
                 const TwigLogPolicy& logs, std::size_t flushers);

  [[nodiscard]] bool drains_often() const { return logs_.drains_often(); }
  /// Whether step() would find something to do, as far as that shows without a lock.
  [[nodiscard]] bool has_work() const {
    return limits_.wants_flush() || tree_.has_emptied_segment || tree_.queue().has_cut_off() ||
           tree_.drain_requests.has_one();
  }
  /// Flushes one segment, or a batch to their logs, if anything calls for it. False if not, or if
  /// others are doing it. On a full device it does nothing.
  Result<bool> step(Shortage shortage);
  /// Returns when every commit up to `through`, which the flush limit has reached, has left memory,
  /// but for those of damaged segments. One thread at a time.
  Status drain(Sequence through);
  /// Flushes the segment of `key` and its twig's log, unless it is damaged or an overhaul has
  /// begun.
  Status flush_to_leaves(std::string_view key);

  /// Returns once no segment that is cut off has a delta up to `through`, which the flush limit has
  /// reached.
  Status flush_cut_off(Sequence through);

  /// Tries to flush the segment of `key` if it is marked as damaged. It fails if it still is.
  Status retry_damaged(std::string_view key);

  /// Frees the flushers. No flush may be under way, and none starts afterwards.
  void close() { idle_.clear(); }

  /// Woken when there may be work.
  Chore& work() { return work_; }
  /// Notified whenever a flush or a pause ends.
  Signal& progress() { return progress_; }
  [[nodiscard]] const FlushCounters& counters() const { return counters_; }

 private:
  /// Runs under the commit latch. It may lower the commit up to which the segment is flushed.
  using Pick = std::function<Segment*(Sequence& through, bool joins_others)>;

  std::unique_ptr<Flusher> new_flusher();
  Result<bool> flush_one(const Pick& pick, bool to_leaves = false);
  Result<bool> drain_log_for_readers();
  std::span<OrderedFlush> claim(const Pick& pick, bool to_leaves, std::span<OrderedFlush> batch);
  Status flush_all(Flusher& flusher, std::span<OrderedFlush> flushes);
  Status flush_and_join(Flusher& flusher, SegmentClaim segment, const FlushOrder& order);
  Segment* pick_for(Shortage shortage, Sequence& through, bool joins_others);
  Status tidy_history();

  LiveTree& tree_;
  History& history_;
  Timeline& timeline_;
  const MemoryLimits& limits_;
  const TwigLogPolicy& logs_;
  const std::size_t flushers_;
  // Under a shared budget a flusher's memory is given back after each use.
  const bool keeps_flushers_;
  Installer installer_;
  FlushCounters counters_;
  Chore work_;
  Signal progress_;
  Published<Sequence> drain_through_;

  Mutex<Rank::flush_scheduler> mutex_;
  // Guarded by the mutex.
  std::vector<std::unique_ptr<Flusher>> idle_;
  std::size_t running_ = 0;
  bool paused_ = false;
};

}  // namespace deltaleaf::internal

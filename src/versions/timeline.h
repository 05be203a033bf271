#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>

#include "base/latch.h"
#include "base/prefetch.h"
#include "base/shards.h"
#include "base/store_state.h"
#include "versions/moment.h"

namespace deltaleaf::internal {

/// Which commits readers see, which moments snapshots hold open, and how far flushes may go.
///
/// Most snapshots end before any flush comes near them, and live only in a list of their thread's
/// shard. Those that a flush *passes* move to one sorted table.
class Timeline {
 public:
  /// A moment that stays readable from construction to destruction.
  class Registration {
   public:
    explicit Registration(Timeline& timeline);
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration();

    [[nodiscard]] const Moment& moment() const { return moment_; }

   private:
    friend class Timeline;

    Timeline& timeline_;
    std::size_t shard_;
    Moment moment_{Sequence::none};
    // Guarded by the shard's latch. It is linked, oldest first, until it is passed.
    bool passed_ = false;
    Registration* older_ = nullptr;
    Registration* newer_ = nullptr;
  };

  /// While it lives, flushes write nothing after the commit that was visible when it began.
  /// One lives at a time.
  class Hold {
   public:
    explicit Hold(Timeline& timeline);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    [[nodiscard]] Sequence sequence() const { return sequence_; }

   private:
    Timeline& timeline_;
    Sequence sequence_;
  };

  Timeline(const StoreState& state, Sequence start, Clock clock = {})
      : state_(state), visible_(start), last_(start), clock_(std::move(clock)) {}

  StoreClock& clock() { return clock_; }
  /// No reader, now or later, sees a record that has expired by this time.
  Time expiry_horizon();

  /// The newest commit that readers see, and with it all before.
  [[nodiscard]] Sequence visible() const { return visible_.load(std::memory_order_acquire); }
  void publish(Sequence sequence) {
    Sequence seen = visible_.load(std::memory_order_relaxed);
    while (seen < sequence && !visible_.compare_exchange_weak(seen, sequence)) {
    }
  }
  /// The newest commit whose deltas are all in their segments. Set under the commit latch.
  [[nodiscard]] Sequence last() const { return last_; }
  void set_last(Sequence sequence) { last_ = sequence; }
  void expect_commit() const { prefetch_to_write(&visible_); }

  /// The newest commit that a flush may write. It never goes back.
  Sequence flush_limit();
  /// The oldest snapshot that no flush has passed, or Sequence::newest.
  Sequence oldest_unpassed();

  /// Call it before a flush stores the commits up to `through`, which flush_limit() has reached.
  void pass_snapshots(Sequence through);
  /// The oldest and the newest of the passed snapshots that are still open within `range`.
  std::optional<SequenceRange> passed_within(SequenceRange range);
  /// Counts the moments of passed snapshots that have ended.
  [[nodiscard]] std::uint64_t passed_ended() const { return passed_ended_; }

  std::uint64_t open_snapshots();

 private:
  struct alignas(kCacheLine) Shard {
    Latch<Rank::snapshot_shard> latch;
    // Guarded by the latch.
    Registration* oldest = nullptr;
    Registration* newest = nullptr;
    std::uint64_t open = 0;

    void unlink(Registration& snapshot);
  };

  /// The passed snapshots of one commit.
  struct Passed {
    std::size_t open = 0;
    Time earliest = kNever;
  };

  const StoreState& state_;
  alignas(kCacheLine) std::atomic<Sequence> visible_;
  Published<Sequence> last_;
  alignas(kCacheLine) StoreClock clock_;
  alignas(kCacheLine) Mutex<Rank::timeline> mutex_;
  // The mutex guards these three.
  Sequence hold_ = Sequence::newest;
  std::map<Sequence, Passed> passed_;
  Published<std::uint64_t> passed_ended_;
  std::array<Shard, kShards> shards_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "base/latch.h"
#include "store/space.h"
#include "tree/reader.h"

namespace deltaleaf::internal {

/// A stored tree that holds exactly the commits up to `sequence`, and keeps its blocks.
struct PinnedRoot {
  TreeRoot root;
  Sequence sequence = Sequence::none;
  std::unique_ptr<Space::Pin> blocks;
};

/// Which commits readers see, which moments are held open, and so how far the flusher may go.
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
    Moment moment_;
    std::shared_ptr<const PinnedRoot> pin_;
    // Linked while it is not pinned, oldest first.
    Registration* older_ = nullptr;
    Registration* newer_ = nullptr;
  };

  struct Horizon {
    Sequence sequence;
    /// An open snapshot is what keeps it from being later.
    bool held_by_snapshot;
  };

  explicit Timeline(Sequence start) : visible_(start), last_(start) {}

  /// The newest commit that readers see, and with it all before.
  [[nodiscard]] Sequence visible() const { return visible_.load(std::memory_order_acquire); }
  void publish(Sequence sequence) {
    Sequence seen = visible_.load(std::memory_order_relaxed);
    while (seen < sequence && !visible_.compare_exchange_weak(seen, sequence)) {
    }
  }
  /// The newest commit whose deltas are all in their buffers. Set under the tree's latch.
  [[nodiscard]] Sequence last() const { return last_; }
  void set_last(Sequence sequence) { last_ = sequence; }

  /// The newest commit that the flusher may write. It never goes back.
  Horizon horizon();

  // These are for whoever runs the one cut or checkpoint.

  /// Keeps the horizon at or below the visible commit, which it returns, until release_hold().
  Sequence hold_at_visible();
  /// Moves the hold to the oldest snapshot, or to `at_most` if that is earlier.
  Sequence hold_at_oldest(Sequence at_most);
  void release_hold();
  bool has_snapshot_through(Sequence sequence);
  /// Switches the snapshots of the root's moment over to it.
  void pin(const std::shared_ptr<const PinnedRoot>& root);

  /// From now on readers get `root`, and the flusher may write commits that they do not see.
  void freeze(const std::shared_ptr<const PinnedRoot>& root);
  /// Shows readers the live tree again.
  void thaw();
  [[nodiscard]] bool frozen() const { return frozen_.load(std::memory_order_acquire); }

  std::uint64_t open_snapshots();

 private:
  struct alignas(kCacheLine) Shard {
    Latch latch;
    Registration* oldest = nullptr;
    Registration* newest = nullptr;
    std::uint64_t open = 0;
    std::shared_ptr<const PinnedRoot> frozen_root;

    void unlink(Registration& snapshot);
  };

  Sequence oldest_snapshot();
  void set_frozen_root(const std::shared_ptr<const PinnedRoot>& root);

  alignas(kCacheLine) std::atomic<Sequence> visible_;
  Published<Sequence> last_;
  alignas(kCacheLine) std::atomic<bool> frozen_{false};
  std::mutex horizon_mutex_;
  Sequence hold_ = Sequence::newest;
  std::array<Shard, kShards> shards_;
};

}  // namespace deltaleaf::internal

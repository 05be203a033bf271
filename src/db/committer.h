#pragma once

#include <atomic>
#include <span>
#include <thread>
#include <unordered_set>
#include <vector>

#include "base/signal.h"
#include "db/recent_writes.h"
#include "deltaleaf/tree.h"
#include "tree/live_tree.h"

namespace deltaleaf::internal {

class Engine;

/// One commit, checked against its limits, with its large values written.
struct Commit {
  std::string_view changes;
  std::uint64_t user_bytes = 0;
  bool has_puts = false;
  bool has_large_values = false;
  bool sync = false;
  /// It comes from whoever holds the gate.
  bool through_gate = false;
  /// The named trees that it writes to.
  std::span<const Tree> trees{};
  /// For a transaction.
  const ReadSet* reads = nullptr;
  Sequence read_at = Sequence::none;
};

/// Puts commits in order. Under the tree's latch it numbers one, adds it to the WAL, and adds its
/// deltas to their segments. The wait for durability comes after, so that commits share a flush.
class Committer {
 public:
  /// While it lives, other writers wait.
  class Gate {
   public:
    static Result<std::unique_ptr<Gate>> close(Committer& committer);
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate();

    /// Notes which thread would wait for itself if it wrote.
    void claim_for_this_thread() { committer_.gate_owner_.store(std::this_thread::get_id()); }

   private:
    explicit Gate(Committer& committer) : committer_(committer) {}

    Committer& committer_;
  };

  explicit Committer(Engine& engine);

  /// `accepted` tells whether the commit has its place in the order, even if it then failed.
  Status commit(const Commit& commit, bool& accepted);
  /// Adds a commit from the WAL to the segments that lack it.
  Status replay(Sequence sequence, std::string_view changes);

  /// Makes the commits up to `sequence`, which is at most Timeline::last(), durable and visible.
  Status make_durable(Sequence sequence);
  /// The same for every commit that asked for it.
  Status await_synced_commits() { return make_durable(last_synced_); }

  /// Gives out a sequence for a change that bypasses the buffers, while readers are frozen.
  Sequence next_sequence();
  /// Call it when keys may have changed in ways that no commit told.
  void forget_history();
  /// Call it when a tree may have been dropped.
  void forget_trees();
  /// Starts and ends the keeping of recent writes for a transaction. It may read from the sequence
  /// that it is given, or later.
  Sequence open_transaction();
  void close_transaction(Sequence opened);
  /// Returns once the gate may have opened. It refuses the thread that holds it.
  Status wait_at_gate();
  /// Wakes the writers at the gate, so that they notice that the store is closing.
  void wake_waiters() { gate_opened_.notify(); }

  [[nodiscard]] std::uint64_t commits() const { return commits_; }
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  [[nodiscard]] std::uint64_t user_bytes() const { return user_bytes_; }

 private:
  /// What keeps a commit out for now.
  enum class Obstacle : std::uint8_t { none, gate, unknown_tree, wal_buffer, wal_room, conflict };
  struct Attempt {
    Obstacle obstacle = Obstacle::none;
    Sequence sequence = Sequence::none;
    /// What must be durable before the commit may be seen.
    Sequence awaits = Sequence::none;
    bool grew = false;
  };

  Status prepare(const Commit& commit);
  Status try_commit(const Commit& commit, Attempt& attempt);
  Status route(std::string_view changes);
  bool apply(Sequence sequence, std::string_view changes);
  Status clear(Obstacle obstacle, const Commit& commit, Sequence other);
  Status learn_trees(std::span<const Tree> trees);
  Status hold_leaves(std::string_view changes);

  Engine& engine_;
  LiveTree& tree_;
  std::atomic<std::thread::id> gate_owner_;
  Signal gate_opened_;

  // Under the tree's latch.
  alignas(kCacheLine) Published<bool> gate_closed_;
  Published<Sequence> last_synced_;
  Published<std::uint64_t> commits_;
  Published<std::uint64_t> changes_;
  Published<std::uint64_t> user_bytes_;
  PoolVector<Segment*> routes_;
  RecentWrites recent_;
  // Named trees that are known to exist, and how often that knowledge has been dropped.
  std::unordered_set<std::uint32_t> known_trees_;
  Published<std::uint64_t> histories_;
};

}  // namespace deltaleaf::internal

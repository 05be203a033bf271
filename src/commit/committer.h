#pragma once

#include <span>
#include <unordered_set>

#include "commit/recent_writes.h"
#include "commit/writer_exclusion.h"
#include "deltaleaf/tree.h"
#include "space/full_device.h"
#include "versions/timeline.h"
#include "wal/wal.h"

namespace deltaleaf::internal {

/// One commit, checked against its limits, with its large values written.
struct Commit {
  std::string_view changes;
  std::uint64_t user_bytes = 0;
  bool has_puts = false;
  bool has_large_values = false;
  /// Its operands get the time of the commit, in trees where records may expire.
  bool has_operands = false;
  bool drops_tree = false;
  /// It is for a hidden tree, which a crash may leave in any state. The WAL gets an empty commit.
  bool skips_wal = false;
  bool sync = false;
  /// It comes from whoever keeps the other writers out.
  bool is_exclusive = false;
  /// The named trees that it writes to.
  std::span<const Tree> trees{};
  /// For a transaction: what it read, and at which moment.
  const RangeSet* reads = nullptr;
  const Moment* read_at = nullptr;
  /// Set once the commit has its place in the order, even if it then fails.
  bool* accepted = nullptr;
};

/// Puts commits in order. Under the commit latch it numbers one, adds it to the WAL, and adds its
/// deltas to their segments. It never waits there: it names the obstacle, for the caller to clear.
class Committer {
 public:
  enum class Obstacle : std::uint8_t {
    none,
    excluded,
    unknown_tree,
    branch_not_in_memory,
    damaged_range,
    wal_buffer_full,
    wal_lacks_room,
    /// Try again with a Watch, and with the commits before that looked into.
    unchecked_reads,
    conflict,
  };
  struct Attempt {
    Obstacle obstacle = Obstacle::none;
    /// Its own, or that of the commit that it conflicts with.
    Sequence sequence = Sequence::none;
    /// What must be durable before the commit may be seen.
    Sequence awaits = Sequence::none;
    /// It took memory, or left the WAL with work to do.
    bool grew = false;
    /// The one in a damaged range.
    std::string key{};
  };

  /// Without `use_wal`, commits are visible at once, and durable with the next checkpoint.
  Committer(LiveTree& tree, Timeline& timeline, Wal& wal, FullDevice& full, bool use_wal);

  Attempt try_commit(const Commit& commit, const RecentWrites::Watch* watch = nullptr);
  /// Reads the branches that the changes need.
  Status load_branches(std::string_view changes);
  /// Adds a commit from the WAL to the segments that lack it.
  Status replay(Sequence sequence, std::string_view changes);

  /// Makes the commits up to `sequence`, which is at most Timeline::last(), durable and visible.
  Status make_durable(Sequence sequence);
  /// The same for every commit that asked for it.
  Status await_synced_commits() { return make_durable(last_synced_); }
  /// Makes those durable, and shows the commits up to `sequence`, which no overhaul may hide.
  Status show_through(Sequence sequence);
  Status write_wal_buffer();
  /// Sees that the commits up to `sequence` outlive the process.
  Status hand_over(Sequence sequence);

  /// Logs the pending deltas of `segments` once more, as `changes`, so that the WAL can let go of
  /// the commits that brought them.
  Wal::Append log_again(std::string_view changes, std::span<Segment* const> segments);
  /// Logs an empty commit, unless the WAL has reached `sequence`. Recovery expects it to reach the
  /// newest commit in the tree, which may be an overhaul's.
  Wal::Append log_through(Sequence sequence);
  /// Gives out a sequence for a change that bypasses the segments, in an overhaul.
  void skip_sequence();

  /// Named trees are looked up once. Pass what tree_generation() gave before that lookup.
  void remember_trees(std::span<const Tree> trees, std::uint64_t generation);
  [[nodiscard]] std::uint64_t tree_generation() const { return tree_generation_; }
  /// Call it when a tree may have been dropped.
  void forget_trees();
  /// Call it when keys may have changed in ways that no commit told.
  void forget_recent_writes();
  /// Calls use(recent_writes, newest) under the latch, with the newest commit that is not hidden.
  template <class Use>
  auto with_recent_writes(Use use) {
    const std::lock_guard lock(tree_.latch());
    return use(recent_, state_.in_overhaul() ? timeline_.visible() : timeline_.last());
  }

  WriterExclusion& exclusion() { return exclusion_; }
  [[nodiscard]] std::uint64_t commits() const { return commits_; }
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  [[nodiscard]] std::uint64_t user_bytes() const { return user_bytes_; }

 private:
  [[nodiscard]] Attempt check_reads(const Commit& commit, const RecentWrites::Watch* watch) const;
  Attempt route(std::string_view changes, bool into_damage);
  Attempt route_range(Fences range, bool into_damage);
  std::string_view with_times(std::string_view changes);
  void note_steps(std::string_view changes);
  bool apply(Sequence sequence, std::string_view changes, std::span<Segment* const> routes);

  LiveTree& tree_;
  StoreState& state_;
  Timeline& timeline_;
  Wal& wal_;
  FullDevice& full_;
  const bool use_wal_;
  WriterExclusion exclusion_;

  // Guarded by the commit latch.
  alignas(kCacheLine) Published<Sequence> last_synced_;
  Published<std::uint64_t> commits_;
  Published<std::uint64_t> changes_;
  Published<std::uint64_t> user_bytes_;
  // Without a forecast: a segment for each change, or for a range all of its own.
  alignas(kCacheLine) PoolVector<Segment*> routes_;
  std::string timed_changes_;
  RecentWrites recent_;
  std::unordered_set<std::uint32_t> known_trees_;
  Published<std::uint64_t> tree_generation_;
};

/// While it lives, the keys of the commits after since() are kept, for checking reads against.
class RecentWritesKept {
 public:
  explicit RecentWritesKept(Committer& committer)
      : committer_(committer),
        since_(committer.with_recent_writes([](RecentWrites& recent, Sequence newest) {
          recent.open(newest);
          return newest;
        })) {}
  RecentWritesKept(const RecentWritesKept&) = delete;
  RecentWritesKept& operator=(const RecentWritesKept&) = delete;
  ~RecentWritesKept() {
    if (fork_.in_child()) return;
    committer_.with_recent_writes([&](RecentWrites& recent, Sequence) { recent.close(since_); });
  }

  [[nodiscard]] Sequence since() const { return since_; }

 private:
  Committer& committer_;
  const Sequence since_;
  ForkGuard fork_;
};

}  // namespace deltaleaf::internal

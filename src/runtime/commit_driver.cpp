#include "runtime/commit_driver.h"

#include "base/errors.h"
#include "format/changes.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {

Error CommitDriver::fail_in_doubt(const Error& cause) {
  // The workers go on trying to make it durable.
  if (pacer_.is_asleep()) pacer_.after_commit();
  const ErrorCode code = cause.code();
  return {code == ErrorCode::no_space || code == ErrorCode::out_of_memory ? code : ErrorCode::io,
          "the commit is in doubt, and may yet take effect: " + cause.message()};
}

Status CommitDriver::commit(const Commit& commit) {
  Committer& committer = parts_.committer;
  std::unique_ptr<ReadCheck> check;
  Committer::Attempt attempt;
  while (true) {
    DELTALEAF_TRY(state_.check_writable());
    if (commit.is_exclusive || !committer.exclusion().is_held()) {
      DELTALEAF_TRY(pacer_.admit(commit.changes.size(), commit.has_puts));
    }
    attempt = committer.try_commit(commit, check ? &check->watch() : nullptr);
    if (attempt.obstacle == Committer::Obstacle::none) break;
    DELTALEAF_TRY(clear(attempt, commit, check));
  }
  if (commit.accepted != nullptr) *commit.accepted = true;
  check.reset();
  if (attempt.awaits != Sequence::none) {
    const Status durable = committer.make_durable(attempt.awaits);
    if (!durable) return fail_in_doubt(durable.error());
    parts_.timeline.publish(attempt.sequence);
  }
  if (hands_over_.load(std::memory_order_relaxed) && !commit.skips_wal) [[unlikely]] {
    const Status handed = committer.hand_over(attempt.sequence);
    if (!handed) return fail_in_doubt(handed.error());
    attempt.grew = true;
  }
  if (!delta_buffer_ && !state_.in_overhaul()) [[unlikely]] {
    // The commit stands even if a leaf cannot be read now. Its flush will tell.
    static_cast<void>(catch_bad_alloc([&] { return hold_leaves(commit.changes); }));
    attempt.grew = true;
  }
  if (attempt.grew || attempt.awaits != Sequence::none || commit.has_large_values ||
      pacer_.is_asleep())
    pacer_.after_commit();
  return {};
}

Status CommitDriver::clear(const Committer::Attempt& attempt, const Commit& commit,
                           std::unique_ptr<ReadCheck>& check) {
  Committer& committer = parts_.committer;
  using enum Committer::Obstacle;
  switch (attempt.obstacle) {
    case none: return {};
    case excluded:
      return state_.is_halted() ? state_.check_writable() : committer.exclusion().wait();
    case unknown_tree: return learn_trees(commit.trees);
    case branch_not_in_memory: return committer.load_branches(commit.changes);
    case damaged_range: return parts_.scheduler.retry_damaged(attempt.key);
    case wal_buffer_full: return committer.write_wal_buffer();
    case wal_lacks_room: return pacer_.make_wal_room();
    case conflict: return lose_to(attempt.sequence);
    case unchecked_reads: break;
  }
  check = std::make_unique<ReadCheck>(committer, parts_.timeline, reader_, *commit.reads);
  const Result<Sequence> other = check->find_conflict(*commit.read_at);
  DELTALEAF_TRY(other);
  return *other == Sequence::none ? Status{} : lose_to(*other);
}

Status CommitDriver::lose_to(Sequence other) {
  // A retry would lose again unless it sees the commit that won.
  if (other > parts_.timeline.visible()) {
    DELTALEAF_TRY(parts_.committer.make_durable(other));
  }
  return conflict_error();
}

Status CommitDriver::learn_trees(std::span<const Tree> trees) {
  const std::uint64_t generation = parts_.committer.tree_generation();
  // A tree's removal may be in the order already, and not yet visible.
  DELTALEAF_TRY(parts_.committer.await_synced_commits());
  const Timeline::Registration now(parts_.timeline);
  for (const Tree tree : trees) {
    DELTALEAF_TRY(check_tree_exists(reader_, now.moment(), tree));
  }
  parts_.committer.remember_trees(trees, generation);
  return {};
}

Status CommitDriver::hold_leaves(std::string_view changes) {
  LiveTree& tree = parts_.tree;
  Record change;
  for (ChangeReader reader(changes); reader.next(change) && !limits_.must_wait();) {
    Result<Shared<const Node>> leaf = reader_.load_leaf(Moment(Sequence::newest), change.key);
    DELTALEAF_TRY(leaf);
    const std::lock_guard lock(tree.latch());
    Segment* segment = tree.segment_for(change.key);
    if (*leaf && segment != nullptr && !segment->deltas.empty())
      tree.hold_leaf(*segment, std::move(*leaf));
  }
  return {};
}

}  // namespace deltaleaf::internal

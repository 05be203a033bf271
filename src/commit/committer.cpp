#include "commit/committer.h"

#include <algorithm>

#include "base/errors.h"
#include "commit/route_forecast.h"
#include "format/changes.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kRoutesKept = 1024;
constexpr std::size_t kMaxKnownTrees = 4096;

}  // namespace

Committer::Committer(LiveTree& tree, Timeline& timeline, Wal& wal, FullDevice& full, bool use_wal)
    : tree_(tree),
      state_(tree.storage().state),
      timeline_(timeline),
      wal_(wal),
      full_(full),
      use_wal_(use_wal),
      exclusion_(state_, tree.latch()),
      routes_(tree.storage().pool),
      recent_(tree.storage().pool) {}

inline Committer::Attempt Committer::check_reads(const Commit& commit,
                                                 const RecentWrites::Watch* watch) const {
  std::optional<Sequence> other;
  if (watch == nullptr) {
    other = recent_.check_briefly(*commit.reads, commit.read_at->sequence);
  } else if (!watch->outdated) {
    other = watch->conflict;
  }
  if (!other) return {Obstacle::unchecked_reads};
  return {*other == Sequence::none ? Obstacle::none : Obstacle::conflict, *other};
}

inline Committer::Attempt Committer::route(std::string_view changes, bool into_damage) {
  if (routes_.capacity() > kRoutesKept) [[unlikely]] {
    release(routes_);
  }
  routes_.clear();
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    if (change.kind == Kind::steps) [[unlikely]] {
      tree_.rules.note(change);
      if (const std::optional<std::string_view> end = range_end(change)) {
        if (Attempt routed = route_range({change.key, *end}, into_damage);
            routed.obstacle != Obstacle::none)
          return routed;
        continue;
      }
    }
    const bool same = !routes_.empty() && routes_.back()->fences().contains(change.key);
    Segment* segment = same ? routes_.back() : tree_.segment_for(change.key);
    if (segment == nullptr) return {Obstacle::branch_not_in_memory};
    if (segment->damaged && !into_damage)
      return {.obstacle = Obstacle::damaged_range, .key = std::string(change.key)};
    routes_.push_back(segment);
  }
  return {};
}

Committer::Attempt Committer::route_range(Fences range, bool into_damage) {
  std::string_view key = range.lower;
  do {
    Segment* segment = tree_.segment_for(key);
    if (segment == nullptr) return {Obstacle::branch_not_in_memory};
    if (segment->damaged && !into_damage)
      return {.obstacle = Obstacle::damaged_range, .key = std::string(key)};
    routes_.push_back(segment);
    key = segment->fences().upper;
  } while (!key.empty() && range.below_upper(key));
  return {};
}

void Committer::note_steps(std::string_view changes) {
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    if (change.kind == Kind::steps) tree_.rules.note(change);
  }
}

// The time is taken under the latch, so a flush knows that later operands have no earlier one.
std::string_view Committer::with_times(std::string_view changes) {
  if (timed_changes_.capacity() > kBlockSize) std::string().swap(timed_changes_);
  timed_changes_.clear();
  const Time now = timeline_.clock().latest();
  std::string steps;
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    if (is_open(change) && tree_.rules.may_expire(change.key)) {
      Step operand = first_step(change);
      operand.at = now;
      steps.clear();
      append_step(steps, operand);
      change.value = steps;
    }
    append_change(timed_changes_, {}, change);
  }
  return timed_changes_;
}

// A twig that is already past the commit has it, which happens only during replay.
inline bool Committer::apply(Sequence sequence, std::string_view changes,
                             std::span<Segment* const> routes) {
  return state_.irreversibly([&] {
    bool grew = false;
    auto route = routes.begin();
    Record change;
    for (ChangeReader reader(changes); reader.next(change); ++route) {
      const std::optional<std::string_view> end = range_end(change);
      if (!end) [[likely]] {
        if (sequence > (*route)->flushed()) grew |= tree_.append(**route, sequence, change);
        continue;
      }
      for (grew = true;; ++route) {
        const Fences fences = (*route)->fences();
        if (sequence > (*route)->flushed())
          tree_.append_range(**route, sequence, {change.key, *end});
        if (fences.covers({fences.lower, *end})) break;
      }
    }
    return grew;
  });
}

Committer::Attempt Committer::try_commit(const Commit& commit, const RecentWrites::Watch* watch) {
  const RouteForecast forecast(tree_, commit.changes);
  const std::lock_guard lock(tree_.latch());
  // The last commit has left both with its core, and one wait serves for the two.
  prefetch_to_write(&last_synced_);
  timeline_.expect_commit();
  // A commit that halted the store halfway has left its sequence in use, and an overhaul that
  // closing cut short outlasts its exclusion. The caller finds out why.
  const bool hidden = state_.in_overhaul();
  if (((hidden || exclusion_.is_held()) && !commit.is_exclusive) || state_.is_halted())
    return {Obstacle::excluded};
  if (commit.reads != nullptr && !commit.reads->empty()) {
    if (Attempt checked = check_reads(commit, watch); checked.obstacle != Obstacle::none)
      return checked;
  }
  for (const Tree tree : commit.trees) {
    if (!known_trees_.contains(tree.id)) return {Obstacle::unknown_tree};
  }
  // All that can fail comes before the commit is numbered.
  std::span<Segment* const> routes = forecast.routes();
  if (routes.empty()) {
    if (Attempt routed = route(commit.changes, false); routed.obstacle != Obstacle::none)
      return routed;
    routes = routes_;
  } else if (forecast.has_steps()) {
    note_steps(commit.changes);
  }
  const bool needs_times = commit.has_operands && tree_.rules.features().expiring_trees != 0;
  const std::string_view changes = needs_times ? with_times(commit.changes) : commit.changes;
  Attempt attempt{.sequence = timeline_.last() + 1};
  if (use_wal_ && !hidden) {
    const bool was_filling = wal_.half_full();
    const Wal::Append appended =
        commit.skips_wal ? wal_.append(attempt.sequence, {}, false)
                         : wal_.append(attempt.sequence, changes, commit.has_large_values);
    if (appended == Wal::Append::buffer_full) return {Obstacle::wal_buffer_full};
    if (appended == Wal::Append::no_room) return {Obstacle::wal_lacks_room};
    attempt.grew = !was_filling && wal_.half_full();
  }

  attempt.grew |= apply(attempt.sequence, changes, routes);
  timeline_.set_last(attempt.sequence);
  commits_ += 1;
  changes_ += routes.size();
  if (routes.size() > kRoutesKept) release(routes_);
  user_bytes_ += commit.user_bytes;
  if (commit.drops_tree) {
    known_trees_.clear();
    tree_generation_ += 1;
  }
  if (hidden) return attempt;
  // Only now, since whoever reads this may make the commit visible.
  if (commit.sync && use_wal_) last_synced_ = attempt.sequence;
  if (recent_.wanted() && !commit.skips_wal) recent_.record(attempt.sequence, commit.changes);
  // Nobody sees a synced commit before it is durable, and so nobody sees a later one either.
  if (last_synced_ > timeline_.visible()) {
    attempt.awaits = last_synced_;
  } else {
    timeline_.publish(attempt.sequence);
  }
  return attempt;
}

Status Committer::load_branches(std::string_view changes) {
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    const std::optional<std::string_view> end = range_end(change);
    DELTALEAF_TRY(end ? tree_.load_paths({change.key, *end}).status()
                      : tree_.load_path(change.key));
  }
  return {};
}

Status Committer::replay(Sequence sequence, std::string_view changes) {
  std::unique_lock lock(tree_.latch());
  while (route(changes, true).obstacle != Obstacle::none) {
    lock.unlock();
    DELTALEAF_TRY(load_branches(changes));
    lock.lock();
  }
  apply(sequence, changes, routes_);
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    // The operator's name may have come just before the crash, and none of its operands.
    if (change.key.starts_with(kOperatorKeyPrefix)) tree_.rules.note_operator();
    if (change.key.starts_with(kHiddenKeyPrefix)) tree_.rules.note_hidden_trees();
    for_each_large_value(change, [&](const LargeValueRef& value) {
      if (sequence > tree_.segment_for(change.key)->flushed())
        tree_.storage().space.claim(value.run());
    });
  }
  timeline_.set_last(sequence);
  timeline_.publish(sequence);
  return {};
}

Status Committer::make_durable(Sequence sequence) {
  DELTALEAF_TRY(full_.attempt([&] { return wal_.sync_through(sequence); }));
  // An overhaul begins with everything visible, and shows its own commits when it ends.
  if (!state_.in_overhaul()) timeline_.publish(std::min(sequence, wal_.durable()));
  return {};
}

Status Committer::show_through(Sequence sequence) {
  if (timeline_.visible() >= sequence) return {};
  DELTALEAF_TRY(await_synced_commits());
  timeline_.publish(sequence);
  return {};
}

Status Committer::write_wal_buffer() {
  return full_.attempt([&] { return wal_.write_gathered(); });
}

Status Committer::hand_over(Sequence sequence) {
  return full_.attempt([&] { return wal_.hand_over_through(sequence); });
}

Wal::Append Committer::log_again(std::string_view changes, std::span<Segment* const> segments) {
  const std::lock_guard lock(tree_.latch());
  const Sequence sequence = timeline_.last() + 1;
  const Wal::Append appended = wal_.append(sequence, changes, true);
  if (appended != Wal::Append::done) return appended;
  timeline_.set_last(sequence);
  for (Segment* segment : segments) tree_.queue().set_logged_since(*segment, sequence);
  return appended;
}

Wal::Append Committer::log_through(Sequence sequence) {
  const std::lock_guard lock(tree_.latch());
  return wal_.appended() >= sequence ? Wal::Append::done : wal_.append(sequence, {}, false);
}

void Committer::skip_sequence() {
  const std::lock_guard lock(tree_.latch());
  timeline_.set_last(timeline_.last() + 1);
}

void Committer::remember_trees(std::span<const Tree> trees, std::uint64_t generation) {
  const std::lock_guard lock(tree_.latch());
  if (generation != tree_generation_) return;
  if (known_trees_.size() > kMaxKnownTrees) known_trees_.clear();
  for (const Tree tree : trees) known_trees_.insert(tree.id);
}

void Committer::forget_trees() {
  const std::lock_guard lock(tree_.latch());
  known_trees_.clear();
  tree_generation_ += 1;
}

void Committer::forget_recent_writes() {
  const std::lock_guard lock(tree_.latch());
  recent_.forget_all(timeline_.last());
}

}  // namespace deltaleaf::internal

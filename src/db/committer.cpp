#include "db/committer.h"

#include <algorithm>

#include "base/errors.h"
#include "db/catalog.h"
#include "db/engine.h"
#include "format/changes.h"

namespace deltaleaf::internal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kRoutesKept = 1024;
constexpr std::size_t kMaxKnownTrees = 4096;

}  // namespace

Result<std::unique_ptr<Committer::Gate>> Committer::Gate::close(Committer& committer) {
  while (true) {
    DELTALEAF_TRY(committer.engine_.check_writable());
    {
      const std::lock_guard lock(committer.tree_.latch());
      if (!committer.gate_closed_) {
        committer.gate_closed_ = true;
        std::unique_ptr<Gate> gate(new Gate(committer));
        gate->claim_for_this_thread();
        return gate;
      }
    }
    DELTALEAF_TRY(committer.wait_at_gate());
  }
}

Committer::Gate::~Gate() {
  {
    const std::lock_guard lock(committer_.tree_.latch());
    committer_.gate_owner_.store({});
    committer_.gate_closed_ = false;
  }
  committer_.gate_opened_.notify();
}

Committer::Committer(Engine& engine)
    : engine_(engine), tree_(engine.tree), routes_(engine.pool), recent_(engine.pool) {}

Status Committer::wait_at_gate() {
  const Signal::Ticket ticket = gate_opened_.ticket();
  if (gate_owner_.load() == std::this_thread::get_id()) {
    return Error(ErrorCode::locked, "this thread has a bulk load open; commit or destroy it first");
  }
  if (gate_closed_ && engine_.check_writable()) gate_opened_.wait(ticket, 1s);
  return {};
}

Status Committer::commit(const Commit& commit, bool& accepted) {
  Attempt attempt;
  while (true) {
    DELTALEAF_TRY(prepare(commit));
    DELTALEAF_TRY(try_commit(commit, attempt));
    if (attempt.obstacle == Obstacle::none) break;
    DELTALEAF_TRY(clear(attempt.obstacle, commit, attempt.sequence));
  }
  accepted = true;
  if (attempt.awaits != Sequence::none) {
    if (const Status durable = make_durable(attempt.awaits); !durable) {
      const ErrorCode code = durable.error().code();
      return Error(code == ErrorCode::no_space ? code : ErrorCode::io,
                   "the commit is in doubt, and may yet take effect: " + durable.error().message());
    }
    engine_.timeline.publish(attempt.sequence);
  }
  if (!engine_.options.delta_buffer && !engine_.timeline.frozen()) [[unlikely]] {
    // The commit stands even if a leaf cannot be read now. Its flush will tell.
    static_cast<void>(hold_leaves(commit.changes));
    attempt.grew = true;
  }
  if (attempt.grew || attempt.awaits != Sequence::none || commit.has_large_values) {
    engine_.upkeep.after_commit();
  }
  return {};
}

inline Status Committer::prepare(const Commit& commit) {
  DELTALEAF_TRY(engine_.check_writable());
  if (gate_closed_ && !commit.through_gate) return {};
  if (engine_.upkeep.is_pressed(commit.changes.size())) [[unlikely]] {
    if (commit.has_puts && engine_.full.is_full()) {
      DELTALEAF_TRY(engine_.upkeep.admit_put());
    }
    DELTALEAF_TRY(engine_.upkeep.make_room(commit.changes.size()));
  }
  return commit.has_puts && engine_.full.is_full() ? engine_.upkeep.admit_put() : Status{};
}

inline Status Committer::try_commit(const Commit& commit, Attempt& attempt) {
  const auto stop_at = [&](Obstacle obstacle) {
    attempt.obstacle = obstacle;
    return Status{};
  };
  Timeline& timeline = engine_.timeline;
  const std::lock_guard lock(tree_.latch());
  if (gate_closed_ && !commit.through_gate) return stop_at(Obstacle::gate);
  if (commit.reads != nullptr) {
    if (const std::optional<Sequence> other = recent_.conflict(*commit.reads, commit.read_at)) {
      attempt.sequence = *other;
      return stop_at(Obstacle::conflict);
    }
  }
  for (const Tree tree : commit.trees) {
    if (!known_trees_.contains(tree.id)) return stop_at(Obstacle::unknown_tree);
  }
  // All that can fail comes before the commit is numbered.
  DELTALEAF_TRY(route(commit.changes));
  const Sequence sequence = timeline.last() + 1;
  const bool frozen = timeline.frozen();
  bool wal_filling = false;
  if (engine_.options.wal && !frozen) {
    const bool was_filling = engine_.wal.half_full();
    const Wal::Append appended =
        engine_.wal.append(sequence, commit.changes, commit.has_large_values);
    if (appended == Wal::Append::buffer_full) return stop_at(Obstacle::wal_buffer);
    if (appended == Wal::Append::no_room) return stop_at(Obstacle::wal_room);

    wal_filling = !was_filling && engine_.wal.half_full();
  }

  attempt = {.sequence = sequence, .grew = apply(sequence, commit.changes) || wal_filling};
  timeline.set_last(sequence);
  commits_ += 1;
  changes_ += routes_.size();
  user_bytes_ += commit.user_bytes;
  if (frozen) return {};
  // Only now, since whoever reads this may make the commit visible.
  if (commit.sync && engine_.options.wal) last_synced_ = sequence;
  if (recent_.wanted()) recent_.record(sequence, commit.changes);
  // Nobody sees a synced commit before it is durable, and so nobody sees a later one either.
  if (last_synced_ > timeline.visible()) {
    attempt.awaits = last_synced_;
  } else {
    timeline.publish(sequence);
  }
  return {};
}

inline Status Committer::route(std::string_view changes) {
  if (routes_.capacity() > kRoutesKept) [[unlikely]] {
    routes_ = PoolVector<Segment*>(engine_.pool);
  }
  routes_.clear();
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    if (!routes_.empty() && routes_.back()->fences().contains(change.key)) {
      routes_.push_back(routes_.back());
      continue;
    }
    const Result<Segment*> segment = tree_.segment_for(change.key);
    DELTALEAF_TRY(segment);
    routes_.push_back(*segment);
  }
  return {};
}

// A twig that is already past the commit has it, which happens only during replay.
inline bool Committer::apply(Sequence sequence, std::string_view changes) {
  bool grew = false;
  ChangeReader reader(changes);
  for (Segment* segment : routes_) {
    Record change;
    reader.next(change);
    if (sequence > segment->flushed()) grew |= tree_.append(*segment, sequence, change);
  }
  return grew;
}

Status Committer::replay(Sequence sequence, std::string_view changes) {
  const std::lock_guard lock(tree_.latch());
  DELTALEAF_TRY(route(changes));
  apply(sequence, changes);
  ChangeReader reader(changes);
  for (const Segment* segment : routes_) {
    Record change;
    reader.next(change);
    if (change.kind == Kind::put_large && sequence > segment->flushed()) {
      engine_.space.claim(LargeValueRef::decode(change.value).run());
    }
  }
  engine_.timeline.set_last(sequence);
  engine_.timeline.publish(sequence);
  return {};
}

Status Committer::clear(Obstacle obstacle, const Commit& commit, Sequence other) {
  switch (obstacle) {
    case Obstacle::none: return {};
    case Obstacle::gate: return wait_at_gate();
    case Obstacle::unknown_tree: return learn_trees(commit.trees);
    case Obstacle::wal_buffer:
      return engine_.full.attempt([&] { return engine_.wal.write_gathered(); });
    case Obstacle::wal_room: return engine_.upkeep.make_wal_room();
    case Obstacle::conflict:
      // A retry would lose again unless it sees the commit that won.
      if (other > engine_.timeline.visible()) {
        DELTALEAF_TRY(make_durable(other));
      }
      return Error(ErrorCode::conflict,
                   "another commit may have changed what the transaction read; run it again");
  }
  return {};
}

Status Committer::make_durable(Sequence sequence) {
  DELTALEAF_TRY(engine_.full.attempt([&] { return engine_.wal.sync_through(sequence); }));
  // What a frozen store has not shown is not in the WAL either.
  engine_.timeline.publish(std::min(sequence, engine_.wal.durable()));
  return {};
}

Status Committer::learn_trees(std::span<const Tree> trees) {
  const std::uint64_t history = histories_;
  // A tree's removal may be in the order already, and not yet visible.
  DELTALEAF_TRY(await_synced_commits());
  const Timeline::Registration now(engine_.timeline);
  for (const Tree tree : trees) {
    DELTALEAF_TRY(check_tree_exists(engine_.reader, now.moment(), tree));
  }
  const std::lock_guard lock(tree_.latch());
  if (history != histories_) return {};
  if (known_trees_.size() > kMaxKnownTrees) known_trees_.clear();
  for (const Tree tree : trees) known_trees_.insert(tree.id);
  return {};
}

Status Committer::hold_leaves(std::string_view changes) {
  Record change;
  for (ChangeReader reader(changes); reader.next(change) && !engine_.limits.must_wait();) {
    const Moment newest{.sequence = Sequence::newest};
    Result<Shared<const Node>> leaf = engine_.reader.load_leaf(newest, change.key);
    DELTALEAF_TRY(leaf);
    const std::lock_guard lock(tree_.latch());
    const Result<Segment*> segment = tree_.segment_for(change.key);
    DELTALEAF_TRY(segment);
    if (*leaf && !(*segment)->deltas.empty()) tree_.hold_leaf(**segment, std::move(*leaf));
  }
  return {};
}

Sequence Committer::next_sequence() {
  const std::lock_guard lock(tree_.latch());
  engine_.timeline.set_last(engine_.timeline.last() + 1);
  return engine_.timeline.last();
}

void Committer::forget_history() {
  forget_trees();
  const std::lock_guard lock(tree_.latch());
  recent_.forget_through(engine_.timeline.last());
}

void Committer::forget_trees() {
  const std::lock_guard lock(tree_.latch());
  known_trees_.clear();
  histories_ += 1;
}

Sequence Committer::open_transaction() {
  const std::lock_guard lock(tree_.latch());
  // Commits made while readers are frozen are covered by forget_history().
  const Sequence last =
      engine_.timeline.frozen() ? engine_.timeline.visible() : engine_.timeline.last();
  recent_.open(last);
  return last;
}

void Committer::close_transaction(Sequence opened) {
  const std::lock_guard lock(tree_.latch());
  recent_.close(opened);
}

}  // namespace deltaleaf::internal

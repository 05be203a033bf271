#include "base/errors.h"
#include "db/maintenance.h"

namespace deltaleaf::internal {
namespace {

using Depth = Checkpointer::Depth;

// What is done during an overhaul frees nothing, and is undone with it.
Result<Checkpointer::Turn> turn_between_overhauls(Engine& engine) {
  while (true) {
    DELTALEAF_TRY(engine.check_writable());
    Checkpointer::Turn turn = engine.checkpointer.take_turn_after_others();
    if (!engine.timeline.frozen()) return turn;
    turn.unlock();
    DELTALEAF_TRY(engine.committer.wait_at_gate());
  }
}

Status checkpoint_all(Engine& engine) {
  const Result<Checkpointer::Turn> turn = turn_between_overhauls(engine);
  DELTALEAF_TRY(turn);
  return engine.checkpointer.checkpoint(*turn, Depth::full);
}

// Returns where the next segment starts. No record changes, so readers go on.
Result<std::string> compact_segment(Engine& engine, std::string_view key) {
  Checkpointer& checkpointer = engine.checkpointer;
  const Result<Checkpointer::Turn> turn = turn_between_overhauls(engine);
  DELTALEAF_TRY(turn);
  if (const std::optional<Depth> depth = checkpointer.due()) {
    DELTALEAF_TRY(checkpointer.checkpoint(*turn, *depth));
  }
  const auto fold = [&]() -> Result<std::string> {
    // The rest of a full device is for removes.
    if (engine.full.is_full())
      return Error(ErrorCode::no_space, "the device is too full to compact");
    checkpointer.mark_changed(*turn);
    const FlushScheduler::Pause pause(engine.scheduler);
    return pause.operate(key, engine.timeline.horizon().sequence, {.fold_logs = true});
  };
  Result<std::string> next = fold();
  if (!failed_with(next.status(), ErrorCode::no_space)) return next;
  // The extents that it has replaced so far make room.
  DELTALEAF_TRY(checkpointer.checkpoint(*turn, Depth::light));
  if (engine.full.is_full()) {
    DELTALEAF_TRY(checkpointer.resume_puts(*turn));
  }
  return fold();
}

}  // namespace

Status compact(Engine& engine, const Progress& progress) {
  // Deltas that a snapshot holds back would otherwise start new logs afterwards.
  DELTALEAF_TRY(checkpoint_all(engine));
  const std::uint64_t total = engine.stats().leaves * engine.geometry.page_size;
  const std::uint64_t rebases = engine.scheduler.counters().rebases;
  std::string key;
  do {
    Result<std::string> next = compact_segment(engine, key);
    DELTALEAF_TRY(next);
    key = std::move(*next);
    // No other flush could run meanwhile, and writers may be waiting for one.
    DELTALEAF_TRY(engine.upkeep.catch_up());
    const std::uint64_t done = engine.scheduler.counters().rebases - rebases;
    if (progress) {
      progress(key.empty() ? total : std::min(total, done * engine.geometry.page_size), total);
    }
  } while (!key.empty());
  return checkpoint_all(engine);
}

}  // namespace deltaleaf::internal

#include "db/maintenance.h"

namespace deltaleaf::internal {
namespace {

// Returns where the next segment starts. No record changes, so readers and writers go on.
Result<std::string> compact_segment(Engine& engine, std::string_view key) {
  Checkpointer& checkpointer = engine.checkpointer;
  const Checkpointer::Turn turn = checkpointer.take_turn();
  DELTALEAF_TRY(engine.check_writable());
  // The rest of a full device is for removes.
  if (engine.full.is_full()) return Error(ErrorCode::no_space, "the device is too full to compact");
  if (const std::optional<Checkpointer::Depth> depth = checkpointer.due()) {
    DELTALEAF_TRY(checkpointer.checkpoint(turn, *depth));
  }
  checkpointer.mark_changed(turn);
  const FlushScheduler::Pause pause(engine.scheduler);
  return pause.operate(key, engine.timeline.horizon().sequence, {.fold_logs = true});
}

}  // namespace

Status compact(Engine& engine, const Progress& progress) {
  const std::uint64_t total = engine.stats().leaves * engine.geometry.page_size;
  const std::uint64_t rebases = engine.scheduler.counters().rebases;
  std::string key;
  do {
    Result<std::string> next = compact_segment(engine, key);
    DELTALEAF_TRY(next);
    key = std::move(*next);
    const std::uint64_t done = engine.scheduler.counters().rebases - rebases;
    if (progress) progress(std::min(total, done * engine.geometry.page_size), total);
  } while (!key.empty());
  return engine.checkpointer.checkpoint(engine.checkpointer.take_turn(), Checkpointer::Depth::full);
}

}  // namespace deltaleaf::internal

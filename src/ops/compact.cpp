#include "ops/compact.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

Status checkpoint_all(const MaintenanceParts& parts) {
  const Result<CheckpointLock> lock = lock_between_overhauls(parts);
  DELTALEAF_TRY(lock);
  return parts.checkpointer.checkpoint(*lock, CheckpointDepth::full);
}

// Returns where the next segment starts.
Result<std::string> compact_segment(const MaintenanceParts& parts, std::string_view key) {
  Checkpointer& checkpointer = parts.checkpointer;
  const Result<CheckpointLock> lock = lock_between_overhauls(parts);
  DELTALEAF_TRY(lock);
  if (const std::optional<CheckpointDepth> depth = checkpointer.due()) {
    DELTALEAF_TRY(checkpointer.checkpoint(*lock, *depth));
  }
  const auto fold = [&]() -> Result<std::string> {
    // The rest of a full device is for removes.
    if (parts.tree.storage().state.is_full())
      return Error(ErrorCode::no_space, "the device is too full to compact");
    checkpointer.writer(*lock).mark_changed();
    auto folded = FlushScheduler::Pause(parts.scheduler).rewrite(key, {.fold_logs = true});
    DELTALEAF_TRY(folded);
    return std::move(folded->upper);
  };
  Result<std::string> next = fold();
  if (!failed_with(next.status(), ErrorCode::no_space)) return next;
  // The extents that it has replaced so far make room.
  DELTALEAF_TRY(checkpointer.checkpoint(*lock, CheckpointDepth::light));
  DELTALEAF_TRY(checkpointer.resume_puts(*lock));
  return fold();
}

}  // namespace

Status compact(const MaintenanceParts& parts, Pacer& pacer, const Progress& progress) {
  DELTALEAF_TRY(checkpoint_all(parts));
  const std::uint64_t page_size = parts.tree.storage().geometry.page_size;
  std::unique_lock latch(parts.tree.latch());
  const std::uint64_t total = parts.tree.stored_root().leaves * page_size;
  latch.unlock();
  const std::uint64_t rebases = parts.scheduler.counters().rebases;
  std::string key;
  do {
    Result<std::string> next = compact_segment(parts, key);
    DELTALEAF_TRY(next);
    key = std::move(*next);
    // No other flush could run meanwhile, and writers may be waiting for one.
    DELTALEAF_TRY(pacer.catch_up());
    const std::uint64_t done = parts.scheduler.counters().rebases - rebases;
    if (progress) progress(key.empty() ? total : std::min(total, done * page_size), total);
  } while (!key.empty());
  return checkpoint_all(parts);
}

}  // namespace deltaleaf::internal

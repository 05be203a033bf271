#include "db/recovery.h"

#include "base/errors.h"
#include "format/changes.h"
#include "store/superblocks.h"
#include "wal/wal_reader.h"

namespace deltaleaf::internal {
namespace {

struct WalSurvey {
  WalPosition end = 0;
  Sequence last = Sequence::none;
  std::uint64_t change_bytes = 0;
  /// Every large value that replay may name.
  Bitmap large_values;
};

Status tolerate(Status status, const OpenMode& mode, std::string_view loss) {
  if (status || mode.tolerated == nullptr) return status;
  mode.tolerated->push_back(std::string(loss) + ": " + status.error().message());
  return {};
}

Result<WalSurvey> survey_wal(Foundation& base, const Superblock& superblock, const OpenMode& mode) {
  WalSurvey survey{.last = superblock.complete, .large_values = Bitmap(base.pool)};
  WalReader reader(base.disk, base.pool, superblock);
  Status read = reader.read([&](Sequence sequence, std::string_view changes) -> Status {
    survey.last = sequence;
    survey.change_bytes += changes.size();
    Record change;
    for (ChangeReader in(changes); in.next(change);) {
      if (change.kind != Kind::put_large) continue;
      // One that a later commit replaced may lie in a part of the file that has been cut off.
      const Run run = LargeValueRef::decode(change.value).run();
      if (number(run.end()) <= base.disk.block_count()) survey.large_values.add(run);
    }
    return {};
  });
  if (read) read = reader.check_end();
  DELTALEAF_TRY(tolerate(read, mode, "the newest commits may be lost"));
  survey.end = reader.end();
  survey.last = std::max(survey.last, superblock.newest);
  return survey;
}

// From here on, whatever the last epoch left past its end can never be taken for a commit. The
// flush before the superblock makes what was recovered durable, as the superblock will say it is.
Status start_epoch(Foundation& base, Superblock& superblock, const WalSurvey& survey) {
  ++superblock.generation;
  ++superblock.wal.epoch;
  superblock.wal.epoch_start = superblock.wal.durable = survey.end;
  // The reserve may have been released, and reused, since the checkpoint.
  if (survey.large_values.intersects(superblock.reserve)) superblock.reserve = {};
  Status written = write_superblock(base.disk, base.pool, superblock);
  if (failed_with(written, ErrorCode::no_space) && !superblock.reserve.empty()) {
    const Run reserve = std::exchange(superblock.reserve, {});
    const BlockRange blocks{number(reserve.start), reserve.blocks};
    base.disk.trim({&blocks, 1});
    written = write_superblock(base.disk, base.pool, superblock);
  }
  return written;
}

Error budget_too_small(const WalSurvey& survey) {
  const std::uint64_t needed = divide_up(2 * survey.change_bytes, kMiB) + 2;
  return {ErrorCode::out_of_memory,
          "the store was not closed, and reading its WAL needs a memory_budget of " +
              std::to_string(needed) + " MiB; or open it once for writing, with any budget"};
}

// With a smaller budget than the last run had, replay must flush as it goes.
Status keep_within_budget(Engine& engine, const WalSurvey& survey) {
  if (engine.options.read_only) {
    return engine.limits.exhausted() ? Status(budget_too_small(survey)) : Status{};
  }
  while (engine.limits.must_wait()) {
    const Result<FlushScheduler::Step> step = engine.scheduler.step();
    if (!step && step.error().code() == ErrorCode::no_space && !engine.limits.exhausted()) break;
    DELTALEAF_TRY(step);
    if (*step != FlushScheduler::Step::flushed) break;
  }
  if (engine.tree.node_bytes() < engine.pool.capacity() / 2) return {};
  DELTALEAF_TRY(engine.scheduler.drain(engine.timeline.last()));
  return engine.tree.write_out().status();
}

Status replay(Engine& engine, const Superblock& superblock, WalSurvey& survey,
              const OpenMode& mode) {
  if (survey.last == superblock.complete) return {};
  // A flush during replay must not be given the blocks of a value that is still to come.
  const Space::Pin large_values(engine.space, survey.large_values);
  Status stopped;
  const Status read = WalReader(engine.disk, engine.pool, superblock)
                          .read([&](Sequence sequence, std::string_view changes) {
                            stopped = engine.committer.replay(sequence, changes);
                            if (stopped) stopped = keep_within_budget(engine, survey);
                            return stopped;
                          });
  if (!stopped && stopped.error().code() != ErrorCode::out_of_memory) {
    DELTALEAF_TRY(tolerate(stopped, mode, "the newest commits may be lost"));
  } else if (!stopped || mode.tolerated == nullptr) {
    DELTALEAF_TRY(read);
    if (engine.timeline.last() < survey.last && mode.tolerated == nullptr) {
      return Error(ErrorCode::corruption, "the WAL ends before the commits that the tree holds");
    }
  }
  engine.timeline.set_last(survey.last);
  engine.timeline.publish(survey.last);
  return {};
}

}  // namespace

Result<std::unique_ptr<Engine>> recover(std::unique_ptr<Foundation> base, const Options& options,
                                        const Superblock& superblock, const OpenMode& mode) {
  // Declared first, since the survey lives in its pool.
  std::unique_ptr<Engine> engine;
  Result<WalSurvey> survey = survey_wal(*base, superblock, mode);
  DELTALEAF_TRY(survey);
  Superblock current = superblock;
  if (!options.read_only) {
    DELTALEAF_TRY(start_epoch(*base, current, *survey));
  }
  engine = std::make_unique<Engine>(std::move(base), options, current, survey->last, !mode.as_copy);
  Result<Shared<const Node>> root = engine->tree.read_root(current.root);
  if (!root) {
    // What the WAL holds can still be saved.
    DELTALEAF_TRY(
        tolerate(root.status(), mode, "every key from before the last checkpoint is lost"));
    current.root = {};
    root = engine->tree.read_root(current.root);
  }
  engine->tree.reset(current.root, std::move(*root));
  DELTALEAF_TRY(replay(*engine, superblock, *survey, mode));
  return engine;
}

}  // namespace deltaleaf::internal

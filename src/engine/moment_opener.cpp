#include "engine/moment_opener.h"

#include "base/errors.h"
#include "space/superblocks.h"

namespace deltaleaf::internal {
namespace {

std::optional<std::uint64_t> generation_of(const Result<std::optional<Superblock>>& found) {
  if (!found) return std::nullopt;
  return *found ? (*found)->generation : 0;
}

Error writer_moved_on() {
  return {ErrorCode::conflict, "the writer kept moving on while the store was read; try again"};
}

}  // namespace

bool MomentOpener::has_writer() const {
  if (!site_.file || standing_ == Standing::keeps_writers_out) return false;
  return standing_ == Standing::unprotected ||
         site_.file->marks().others_have({FileMarks::Kind::writer});
}

// The file has grown before a superblock or the WAL names the new blocks.
Result<std::optional<Superblock>> MomentOpener::newest(Disk& disk, Pool& pool) const {
  if (site_.file) DELTALEAF_TRY(site_.file->measure_again());
  Result<std::optional<Superblock>> found = find_superblock(disk, pool);
  if (site_.file) DELTALEAF_TRY(site_.file->measure_again());
  return found;
}

// The survey ended at a block that held no group. That was the WAL's end, unless the writer has
// been done with the block since. A new writer may have missed the large values' marks. And commits
// may rest on an overhaul that only a later checkpoint has.
Result<bool> MomentOpener::wal_stood(Disk& disk, Pool& pool, const Superblock& superblock,
                                     const WalSurvey& survey) const {
  const Result<std::optional<Superblock>> now = newest(disk, pool);
  DELTALEAF_TRY(now);
  if (generation_of(now) == superblock.generation) return true;
  return *now && (*now)->store_id == superblock.store_id &&
         (*now)->wal.epoch == superblock.wal.epoch && (*now)->bypasses == superblock.bypasses &&
         ((*now)->wal.start <= survey.end || survey.end == superblock.wal.end());
}

Result<std::unique_ptr<Engine>> MomentOpener::try_open(const std::shared_ptr<Foundation>& base,
                                                       Attempt& attempt) {
  const auto repeat = [&] {
    attempt.should_repeat = true;
    return writer_moved_on();
  };
  Disk& disk = base->disk;
  DELTALEAF_TRY(disk.measure());
  Result<std::optional<Superblock>> found = newest(disk, base->pool);
  attempt.generation = generation_of(found);
  const Result<Superblock> superblock =
      superblock_to_open(std::move(found), *base, site_.options, {.tolerated = attempt.tolerated});
  DELTALEAF_TRY(superblock);

  std::unique_ptr<ReaderLease> lease;
  if (standing_ == Standing::registered && superblock->version < kFormatVersion) {
    standing_ = keep_writers_out(site_.file->file());
    return repeat();
  }
  if (standing_ == Standing::registered) {
    lease = std::make_unique<ReaderLease>(site_.marks(), *superblock);
    DELTALEAF_TRY(lease->begin_reading_wal());
    if (generation_of(newest(disk, base->pool)) != attempt.generation) return repeat();
  } else if (attempt.tolerated != nullptr && has_writer()) {
    return Error(ErrorCode::locked, "it is in use: a writer holds its lock");
  }

  const Result<WalSurvey> survey = survey_wal(disk, base->pool, *superblock, attempt.tolerated,
                                              attempt.suspects_writer || has_writer());
  if (failed_with(survey.status(), ErrorCode::corruption) && !site_.file) {
    // Damage stays where it is, and a writer's end of the WAL does not.
    const std::string& damage = survey.error().message();
    attempt.suspects_writer |= !attempt.wal_damage.empty() && attempt.wal_damage != damage;
    attempt.should_repeat = std::exchange(attempt.wal_damage, damage) != damage;
  }
  DELTALEAF_TRY(survey);
  if (lease) DELTALEAF_TRY(lease->add_large_values(survey->large_values));
  const Result<bool> stood = wal_stood(disk, base->pool, *superblock, *survey);
  DELTALEAF_TRY(stood);
  if (!*stood) return repeat();

  const std::size_t notes = attempt.tolerated != nullptr ? attempt.tolerated->size() : 0;
  Result<std::unique_ptr<Engine>> engine =
      recover_engine(base, site_, *superblock, *survey, attempt.tolerated);
  DELTALEAF_TRY(engine);
  if (attempt.tolerated != nullptr && attempt.tolerated->size() != notes &&
      generation_of(newest(disk, base->pool)) != attempt.generation) {
    return repeat();
  }
  if (lease) lease->end_reading_wal();
  (*engine)->lease = std::move(lease);
  (*engine)->may_be_overtaken = standing_ == Standing::unprotected;
  opened_ = *superblock;
  wal_end_ = survey->end;
  return engine;
}

Result<std::shared_ptr<Engine>> MomentOpener::open(ToleratedDamage tolerated) {
  // Most attempts that fail have read no more than the superblock.
  constexpr int kAttempts = 200;
  if (site_.file && standing_ == Standing::unprotected) {
    standing_ = admit_reader(site_.file->file(), site_.file->marks());
  }
  Attempt attempt{tolerated};
  for (int count = 0; count < kAttempts; ++count) {
    if (tolerated != nullptr) tolerated->clear();
    attempt.should_repeat = false;
    const auto base = std::make_shared<Foundation>(site_.commons, site_.device, site_.options);
    Result<std::unique_ptr<Engine>> engine = try_open(base, attempt);
    if (engine) return start_engine(std::move(*engine));
    if (attempt.should_repeat) continue;
    const ErrorCode code = engine.error().code();
    const bool may_be_writers_doing =
        code == ErrorCode::corruption || code == ErrorCode::not_a_store;
    if (!may_be_writers_doing ||
        generation_of(newest(base->disk, base->pool)) == attempt.generation)
      return engine.status();
  }
  return writer_moved_on();
}

Result<bool> MomentOpener::replay_more(Engine& engine) {
  const Storage& storage = engine.storage();
  if (engine.lease) DELTALEAF_TRY(engine.lease->begin_reading_wal());
  if (generation_of(newest(storage.disk, storage.pool)) != opened_.generation) return false;
  Superblock rest = opened_;
  rest.wal.start = wal_end_;
  rest.complete = engine.timeline().last();
  const Result<WalSurvey> survey = survey_wal(storage.disk, storage.pool, rest, nullptr, true);
  DELTALEAF_TRY(survey);
  // Only opening learns of trees and operators, or can leave out what is logged again.
  if (survey->changes_catalog || !survey->logged_again.empty()) return false;
  if (engine.lease) DELTALEAF_TRY(engine.lease->add_large_values(survey->large_values));
  Result<bool> stood = wal_stood(storage.disk, storage.pool, rest, *survey);
  if (!stood || !*stood) return stood;
  DELTALEAF_TRY(engine.replay_more(rest, *survey));
  wal_end_ = survey->end;
  return true;
}

bool MomentOpener::catch_up(Engine& engine) {
  const Result<bool> done = catch_bad_alloc([&] { return replay_more(engine); });
  if (engine.lease) engine.lease->end_reading_wal();
  return done && *done;
}

}  // namespace deltaleaf::internal

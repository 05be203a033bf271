#include "crash/recovery_check.h"

#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

void check_read_only_open(const std::shared_ptr<FaultyDrive>& drive, const History& history,
                          Options options) {
  // It cannot flush, so the whole WAL must fit in memory.
  options.memory_budget = 16 * kMiB;
  const IoCounts before = drive->io_counts();
  {
    const Db db = must(Db::open(drive, read_only(options)));
    history.require_prefix(read_model(db.snapshot()));
  }
  const IoCounts after = drive->io_counts();
  require(
      after.writes + after.trims + after.resizes == before.writes + before.trims + before.resizes,
      "a read-only open changes nothing");
}

void cut_during_recovery(const std::shared_ptr<FaultyDrive>& drive, const Options& options,
                         Random& random) {
  drive->cut_power_at(random.between(1, random.one_in(3) ? 40 : 6));
  {
    const Result<Db> db = Db::open(drive, options);
    if (drive->powered()) must(db.status());
    drive->cut_power();
  }
  drive->restore_power();
}

/// Commits that the first crash lost may still lie in the WAL, just behind the new one.
void commit_and_cut_again(const std::shared_ptr<FaultyDrive>& drive, Db& db, Model expected,
                          const Options& options) {
  must(db.put("after the crash", "kept"));
  must(db.sync());
  expected.trees[""]["after the crash"] = "kept";
  const Db again = must(Db::open(crashed_copy(*drive, Survival::random), options));
  require_contents(again.snapshot(), expected);
}

}  // namespace

std::uint64_t check_recovery(const CrashPoint& point, const Options& options, Survival survival,
                             Random& random) {
  const auto drive = crashed_copy(*point.drive, survival, random.next());
  std::uint64_t cuts = 1;
  if (point.created && random.one_in(8)) check_read_only_open(drive, point.history, options);
  for (; random.one_in(4); ++cuts) cut_during_recovery(drive, options, random);

  Db db = must(Db::open(drive, options));
  const Model found = read_model(db.snapshot());
  point.history.require_prefix(found);
  if (random.one_in(3)) must(db.checkpoint());
  must(db.verify());
  if (random.one_in(6)) {
    commit_and_cut_again(drive, db, found, options);
    ++cuts;
  }
  return cuts;
}

}  // namespace deltaleaf::test

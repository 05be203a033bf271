// Backups between all operations of the API, with crashes and prunes.

#include "backup/fixture.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

struct BackupVariant {
  Options options;
  WorkloadShape shape;
};

std::vector<BackupVariant> backup_variants() {
  std::vector<BackupVariant> all;
  const auto add = [&](Compression layout, TwigLogs logs, std::size_t page, WorkloadShape shape) {
    Options options = tiny_options();
    options.compression = layout;
    options.twig_logs = logs;
    options.page_size = page;
    options.wal = all.size() % 3 != 2;
    if (shape.keys == KeyShape::lengthy) {
      options.max_key_size = kMaxLongKeySize;
      options.memory_budget = 2 * kMiB;
    }
    all.push_back({options, shape});
  };
  const WorkloadShape small{.keys = KeyShape::small, .key_count = 10'000, .burst = 600};
  const WorkloadShape awkward{.keys = KeyShape::awkward, .key_count = 1500, .burst = 150};
  for (const Compression layout : {Compression::none, Compression::zstd}) {
    add(layout, TwigLogs::always, 4 * kKiB, small);
    add(layout, TwigLogs::never, 8 * kKiB, small);
    add(layout, TwigLogs::automatic, 32 * kKiB, awkward);
  }
  add(Compression::lz4, TwigLogs::always, 8 * kKiB, {KeyShape::deep, 600, 100});
  add(Compression::none, TwigLogs::automatic, 16 * kKiB, {KeyShape::lengthy, 300, 20});
  return all;
}

class RandomBackups : public BackupTest, public testing::WithParamInterface<BackupVariant> {};

TEST_P(RandomBackups, EachRestoresToItsMoment) {
  options_ = GetParam().options;
  recreate();
  Workload workload(base_seed() + options_.page_size, GetParam().shape);
  workload.attach(db_, options_.wal);
  std::map<std::uint64_t, std::pair<TimePoint, Model>> kept;
  for (std::uint64_t left = workload_size("DELTALEAF_TEST_BACKUPS", 40); left > 0; --left) {
    for (std::uint64_t steps = random_.between(1, 16); steps > 0; --steps) workload.step();
    model_ = workload.model();
    kept[back_up().id] = {test_time(), model_};
    if (kept.size() > 4) {
      const auto any = std::next(kept.begin(), static_cast<int>(random_.below(kept.size())));
      must(remove_backup(folder_, any->first));
      kept.erase(any);
    }
    if (random_.one_in(8)) {
      workload.detach();
      crash();
      workload.attach(db_, options_.wal);
    }
  }
  require_contents(restored_stream(stream_of(db_)).snapshot(), workload.model());
  workload.detach();
  BackupVerifyReport report;
  must(verify_backups(folder_, report));
  EXPECT_EQ(report.backups, kept.size());
  for (const auto& [id, moment] : kept) {
    set_test_time(moment.first);
    require_contents(restored(folder_, id).snapshot(), moment.second);
  }
}

INSTANTIATE_TEST_SUITE_P(, RandomBackups, testing::ValuesIn(backup_variants()),
                         [](const auto& test) { return describe(test.param.options); });

}  // namespace
}  // namespace deltaleaf::test

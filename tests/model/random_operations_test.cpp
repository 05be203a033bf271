#include <gtest/gtest.h>

#include <vector>

#include "support/check.h"
#include "support/stores.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

struct Variant {
  Options options;
  WorkloadShape shape;
  std::uint64_t seed = 0;
};

/// Each holds about twice the smallest budget when it is full.
WorkloadShape shape_of(KeyShape keys) {
  if (keys == KeyShape::small) return {.keys = keys, .key_count = 30'000, .burst = 1500};
  if (keys == KeyShape::awkward) return {.keys = keys, .key_count = 3000, .burst = 300};
  return {.keys = keys, .key_count = 1200, .burst = 150};
}

/// Every page size with every log size, the ablations, and the packed layout. The keys, the WAL,
/// twig logs and the flusher's threads take turns.
std::vector<Variant> variants() {
  std::vector<Variant> all;
  const auto add = [&all](std::size_t page_size, unsigned log_blocks, bool delta_buffer) {
    const std::uint64_t turn = all.size() + base_seed();
    Options options = tiny_options();
    options.page_size = page_size;
    options.log_blocks = log_blocks;
    if (log_blocks > 8) options.memory_budget = kMiB;
    options.delta_buffer = delta_buffer;
    options.wal = turn % 4 != 1;
    options.flush_threads = turn % 5 == 4 ? 3 : 0;
    if (turn % 7 < 4) options.twig_logs = TwigLogs::always;
    all.push_back({options, shape_of(static_cast<KeyShape>((turn + all.size() / 12) % 3)),
                   base_seed() * 100 + all.size()});
  };
  for (const std::size_t page_size : {4 * kKiB, 8 * kKiB, 16 * kKiB, 32 * kKiB}) {
    for (const unsigned log_blocks : {0U, 1U, 2U, 3U, 4U, 7U, 8U, 15U, kMaxLongLogBlocks}) {
      add(page_size, log_blocks, true);
    }
    for (const unsigned log_blocks : {0U, 1U, 4U}) add(page_size, log_blocks, false);
  }
  for (const std::size_t page_size : {4 * kKiB, 8 * kKiB, 32 * kKiB}) {
    add(page_size, 8, true);
    all.back().options.max_key_size = kMaxLongKeySize;
    all.back().options.memory_budget = 2 * kMiB;
    all.back().shape = {.keys = KeyShape::lengthy, .key_count = 800, .burst = 40};
  }
  all.back().options.compression = Compression::zstd;
  for (const std::size_t page_size : {4 * kKiB, 8 * kKiB, 32 * kKiB}) {
    for (const unsigned log_blocks : {0U, 2U, 8U, 8U}) {
      add(page_size, log_blocks, all.size() % 11 != 0);
      all.back().options.compression = all.size() % 2 == 0 ? Compression::zstd : Compression::lz4;
      if (page_size == 32 * kKiB) all.back().options.memory_budget = kMiB;
    }
  }
  return all;
}

using Opener = std::function<Result<Db>(const Options&)>;

void run(const Variant& variant, const Opener& open) {
  Workload workload(variant.seed, variant.shape);
  Random random(variant.seed);
  const Options& options = variant.options;
  bool awaits_twig_log = options.twig_logs == TwigLogs::always && options.delta_buffer &&
                         options.log_blocks != 0 && variant.shape.keys == KeyShape::small;
  const auto live = [&](std::uint64_t steps) {
    Db db = must(open(options));
    workload.attach(db, options.wal);
    for (; steps > 0; --steps) workload.step();
    awaits_twig_log &= db.stats().twig_log_appends == 0;
    workload.close();
  };
  for (std::uint64_t left = workload_size("DELTALEAF_TEST_STEPS", 1500); left > 0;) {
    const std::uint64_t steps = std::min<std::uint64_t>(left, random.between(1, 700));
    live(steps);
    left -= steps;
  }
  // A short run may end before the tree has a twig.
  for (int more = 0; awaits_twig_log && more < 10; ++more) live(300);
  EXPECT_FALSE(awaits_twig_log);
  const Db db = must(open(read_only(variant.options)));
  require_contents(db.snapshot(), workload.model());
  must(db.verify());
}

void run_on_emulator(const Variant& variant) {
  const auto drive = new_faulty_drive(variant.seed);
  drive->set_garbage_after_trim(true);
  run(variant, [&](const Options& options) { return Db::open(drive, options); });
}

class RandomOperations : public testing::TestWithParam<Variant> {};

TEST_P(RandomOperations, AgreeWithAMap) { run_on_emulator(GetParam()); }

INSTANTIATE_TEST_SUITE_P(Model, RandomOperations, testing::ValuesIn(variants()),
                         [](const auto& test) {
                           return describe(test.param.options) + "_" +
                                  name_of(test.param.shape.keys);
                         });

TEST(Model, DefaultOptionsAgreeWithAMap) {
  run_on_emulator({with_test_rules({}), shape_of(KeyShape::awkward), base_seed()});
}

TEST(Model, DefaultOptionsWithZstdAgreeWithAMap) {
  run_on_emulator({with_test_rules({.compression = Compression::zstd}), shape_of(KeyShape::awkward),
                   base_seed()});
}

TEST(Model, DefaultOptionsUnderARuntimeAgreeWithAMap) {
  const Runtime runtime = must(Runtime::create({.memory_budget = kMinRuntimeBudget}));
  // They leave it a small share.
  std::vector<Db> others;
  for (int i = 0; i < 12; ++i) {
    fill(others.emplace_back(must(Db::open(new_drive(), {.runtime = runtime}))), 2000, 100);
  }
  run_on_emulator({with_test_rules({.runtime = runtime}), shape_of(KeyShape::small), base_seed()});
}

TEST(Model, ARealFileAgreesWithAMap) {
  const TempDir dir;
  Variant variant{with_test_rules({.memory_budget = kMiB}), shape_of(KeyShape::awkward),
                  base_seed()};
  variant.shape.sync_one_in = 40;
  run(variant, [&](const Options& options) { return Db::open(dir / "store", options); });
}

TEST(Model, ADeviceOfFixedSizeAgreesWithAMap) {
  const auto drive = must(EmulatedDrive::create({.fixed_blocks = 256 * kMiB / kBlockSize}));
  run({tiny_options(), shape_of(KeyShape::deep), base_seed()},
      [&](const Options& options) { return Db::open(drive, options); });
}

TEST(Model, ADeepTreeGrowsAndFoldsUpAgain) {
  constexpr std::uint64_t kKeys = 6000;
  Options options = tiny_options();
  options.page_size = 4 * kKiB;
  options.log_blocks = 1;
  Db db = must(Db::open(new_drive(), options));
  Model model;
  // A stride with no factor in common with kKeys visits each key once.
  const auto change_all = [&](Change::Kind kind, std::uint64_t stride) {
    for (std::uint64_t i = 1; i <= kKeys; ++i) {
      const std::string key = shaped_key(KeyShape::deep, i * stride % kKeys);
      const std::string value = stamped_value(i, 600);
      must(kind == Change::Kind::put ? db.put(key, value, kUnsynced) : db.remove(key, kUnsynced));
      model.apply({{kind, "", key, value}});
      if (i % 1500 == 0) require_contents(db.snapshot(), model);
    }
    must(db.checkpoint());
    VerifyReport report;
    must(db.verify(report));
    EXPECT_EQ(report.records, model.trees[""].size());
    return report;
  };
  for (const std::uint64_t stride : {std::uint64_t{2347}, std::uint64_t{1}, kKeys - 1}) {
    EXPECT_GT(change_all(Change::Kind::put, stride).inner_nodes, 100);
    const VerifyReport empty = change_all(Change::Kind::remove, stride);
    EXPECT_LT(empty.inner_nodes, 12);
    EXPECT_LT(empty.leaves, 12);
  }
}

}  // namespace
}  // namespace deltaleaf::test

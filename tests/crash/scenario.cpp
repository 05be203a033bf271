#include "crash/simulator.h"
#include "support/stores.h"

namespace deltaleaf::test {

Scenario Scenario::from_seed(std::uint64_t seed) {
  Random random(~seed);
  Scenario scenario{.seed = seed, .options = tiny_options(), .crash_point_one_in = 12};
  Options& options = scenario.options;
  options.page_size = random.pick({4, 4, 8, 16, 32}) * kKiB;
  options.log_blocks = random.pick({0, 1, 1, 2, 3, 8});
  options.delta_buffer = !random.one_in(6);
  options.wal = !random.one_in(4);

  WorkloadShape& shape = scenario.shape;
  shape.keys = random.pick({KeyShape::small, KeyShape::awkward, KeyShape::deep});
  // Most stores are small, to be checked quickly. A few outgrow the budget.
  const std::uint64_t scale = random.one_in(8) ? 8 : random.between(1, 2);
  shape.key_count = scale * (shape.keys == KeyShape::deep ? 80 : 400);
  shape.burst = shape.key_count / 8;
  shape.sync_one_in = random.pick({1, 3, 30});
  shape.tide = random.between(30, 120);
  if (random.one_in(2)) options.twig_logs = TwigLogs::always;
  if (shape.keys == KeyShape::deep && random.one_in(4)) {
    shape.keys = KeyShape::lengthy;
    options.max_key_size = kMaxLongKeySize;
    options.memory_budget = kMiB;
  }
  if (random.one_in(3)) options.compression = random.pick({Compression::zstd, Compression::lz4});
  if (options.compression != Compression::none && options.page_size > 8 * kKiB) {
    options.memory_budget = kMiB;
  }
  return scenario;
}

Tally& Tally::operator+=(const Tally& other) {
  power_cuts += other.power_cuts;
  process_deaths += other.process_deaths;
  failed_requests += other.failed_requests;
  steps += other.steps;
  return *this;
}

}  // namespace deltaleaf::test

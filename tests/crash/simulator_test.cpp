#include "crash/simulator.h"

#include <gtest/gtest.h>

#include <iostream>

#include "support/stores.h"

namespace deltaleaf::test {
namespace {

constexpr unsigned kLives = 8;

/// Runs seeds from base_seed() on, each adapted by `adapt`, until they have made enough cuts.
void simulate(std::uint64_t default_cuts, const std::function<void(Scenario&)>& adapt) {
  const std::uint64_t cuts = workload_size("DELTALEAF_TEST_CUTS", default_cuts);
  Tally tally;
  std::uint64_t upgrades = 0;
  std::uint64_t seed = base_seed();
  do {
    Scenario scenario = Scenario::from_seed(seed++);
    scenario.audit = setting("DELTALEAF_TEST_AUDIT", 1) != 0;
    adapt(scenario);
    if (!scenario.first_store.empty()) ++upgrades;
    Simulator simulator(scenario);
    simulator.live_at_random(kLives);
    tally += simulator.tally();
  } while (tally.power_cuts < cuts);
  std::cout << tally.power_cuts << " power cuts, " << tally.process_deaths << " process deaths, "
            << tally.failed_requests << " failed requests, " << tally.steps << " steps, "
            << upgrades << " upgraded stores, seeds " << base_seed() << " to " << seed - 1 << '\n';
}

TEST(CrashSimulator, RandomFaultsKeepAPrefixWithEverySyncedCommit) {
  simulate(4000, [](Scenario& scenario) {
    Random random(scenario.seed);
    scenario.is_in_a_file = random.one_in(3);
    scenario.hands_over = random.one_in(8);
    const Options& options = scenario.options;
    // Version 1 has neither of these.
    if (options.compression == Compression::none && options.max_key_size == kMaxKeySize &&
        random.one_in(8)) {
      scenario.first_store = read_file(random.one_in(2) ? DELTALEAF_GOLDEN_DIR "/v1-clean.dl"
                                                        : DELTALEAF_GOLDEN_DIR "/v1-crashed.dl");
    }
  });
}

TEST(CrashSimulator, BackgroundThreadsKeepThePromiseToo) {
  simulate(60, [](Scenario& scenario) {
    scenario.options.flush_threads = 3;
    scenario.options.sync_interval = std::chrono::milliseconds(2);
  });
}

TEST(CrashSimulator, CommitsThatAreHandedOverKeepItToo) {
  simulate(500, [](Scenario& scenario) { scenario.options.wal = scenario.hands_over = true; });
}

TEST(CrashSimulator, ASeedReplaysExactly) {
  std::uint64_t with_long_keys = base_seed();
  while (Scenario::from_seed(with_long_keys).shape.keys != KeyShape::lengthy) ++with_long_keys;
  for (const std::uint64_t seed : {base_seed() + 7, with_long_keys}) {
    Simulator first(Scenario::from_seed(seed));
    first.live_at_random(3);
    // Each starts the tests' one clock anew.
    Simulator second(Scenario::from_seed(seed));
    second.live_at_random(3);
    EXPECT_TRUE(first.tally() == second.tally()) << seed;
    EXPECT_TRUE(first.drive().counters() == second.drive().counters()) << seed;
  }
}

class SmallWorkload : public testing::TestWithParam<bool> {
 protected:
  static Scenario scenario(std::uint64_t number) {
    Scenario small = Scenario::from_seed(base_seed() + number);
    small.options.wal = GetParam();
    small.shape.key_count = 80;
    small.shape.burst = 12;
    small.crash_point_one_in = 0;
    return small;
  }

  /// The second life meets the fault, so that opening a crashed store meets it too.
  static std::uint64_t fail_each_in_turn(Fault::Kind kind) {
    for (std::uint64_t nth = 1;; ++nth) {
      Simulator simulator(scenario(3));
      simulator.live({Fault::Kind::power_cut, FaultyDrive::kForever / 2}, 40);
      const bool came = simulator.live({kind, nth}, 60);
      simulator.live({}, 0);
      if (!came) return nth - 1;
    }
  }
};

TEST_P(SmallWorkload, EveryWriteAndFlushIsACrashPoint) {
  for (std::uint64_t number = 0; number < 3; ++number) {
    Scenario exhaustive = scenario(number);
    exhaustive.crash_point_one_in = 1;
    exhaustive.outcomes = 2;
    Simulator simulator(exhaustive);
    simulator.live({Fault::Kind::power_cut, FaultyDrive::kForever / 2}, 60);
    simulator.live({}, 20);
    const IoCounts counts = simulator.drive().io_counts();
    EXPECT_GE(simulator.tally().power_cuts, 2 * (counts.writes + counts.flushes));
  }
}

TEST_P(SmallWorkload, EveryReadFailsInTurn) { EXPECT_GT(fail_each_in_turn(Fault::Kind::read), 3); }

TEST_P(SmallWorkload, EveryWriteFailsInTurn) {
  EXPECT_GT(fail_each_in_turn(Fault::Kind::write), 5);
}

TEST_P(SmallWorkload, EveryWriteFindsNoSpaceInTurn) {
  EXPECT_GT(fail_each_in_turn(Fault::Kind::no_space), 5);
}

TEST_P(SmallWorkload, EveryFlushFailsInTurn) {
  EXPECT_GT(fail_each_in_turn(Fault::Kind::flush), 3);
}

TEST_P(SmallWorkload, TheProcessDiesAtEveryWriteAndFlushAndThenThePowerGoes) {
  bool came = true;
  for (std::uint64_t nth = 1; came; ++nth) {
    Simulator simulator(scenario(4));
    came = simulator.live({Fault::Kind::process_death, nth}, 60);
    simulator.live({Fault::Kind::power_cut, 1 + nth % 9}, 3);
    simulator.live({}, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Crash, SmallWorkload, testing::Bool(),
                         [](const auto& test) { return test.param ? "wal" : "nowal"; });

}  // namespace
}  // namespace deltaleaf::test

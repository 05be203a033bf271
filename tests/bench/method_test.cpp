#include <gtest/gtest.h>

#include <algorithm>

#include "bench/model_engine.h"
#include "bench/scratch.h"
#include "run/stages.h"
#include "run/steady.h"
#include "run/verifier.h"
#include "util/check.h"

namespace deltaleaf::bench {
namespace {

std::vector<std::string> window_puts(const std::string& settings) {
  Model model;
  run_on(model, "wal=sync\nops=2000\nread=50%\n" + settings);
  std::ranges::sort(model.synced_puts);
  return model.synced_puts;
}

TEST(Method, TheWindowsOperationsDependOnTheSeedAndNotOnTheWarmUp) {
  const std::vector<std::string> puts = window_puts("warmup=none");
  EXPECT_NEAR(real(puts.size()), 1000, 100);
  EXPECT_EQ(window_puts("warmup=777"), puts);
  EXPECT_NE(window_puts("warmup=none\nseed=2"), puts);
}

TEST(Method, AFaithfulStorePassesWithEveryKindOfOperation) {
  for (const char* batch : {"1", "7"}) {
    Model model;
    const Measurement result =
        run_on(model,
               "read=10\ninsert=10\nscan=10\nremove=10\nread-modify-write=10\nfields=3\n"
               "value-size=9-90\ndistribution=latest\nops=20k\nbatch-size=" +
                   std::string(batch));
    std::uint64_t live = 0;
    for (const auto& [key, value] : model.records) live += key.size() + value.size();
    EXPECT_EQ(result.live_bytes, live);
    EXPECT_EQ(result.stop.ops - result.start.ops, 20'000U);
  }
}

TEST(Method, LostWritesFailTheRunHoweverFewAreMade) {
  for (const char* settings : {"ops=1\nwarmup=none", "workload=fillseq"}) {
    Model model;
    model.loses_puts = true;
    EXPECT_THROW(run_on(model, settings), WrongData) << settings;
  }
}

TEST(Method, OnlyWritesThatOverlapMayWinInEitherOrder) {
  const DataSpec one_record;
  for (const bool overlap : {true, false}) {
    Model model;
    ModelEngine store(model);
    store.put(RecordMaker(one_record).key(0), "first");
    Verifier verifier(one_record, 2, false);
    Verifier::Write* first = verifier.writing(0, 0, "first");
    if (!overlap) verifier.committed(*first);
    verifier.committed(*verifier.writing(1, 0, "second"));
    if (overlap) {
      verifier.committed(*first);
      EXPECT_NO_THROW(verifier.check(store));
    } else {
      EXPECT_THROW(verifier.check(store), WrongData);
    }
  }
}

TEST(Method, PacedLatencyCountsTheWaitBehindAStall) {
  Model model;
  model.first_put_takes = std::chrono::milliseconds(200);
  const Measurement result = run_on(model, "rate=1000\nops=100\nthreads=1\nwarmup=none");
  // Each was due within 100 ms, so none can have ended in under 100 ms.
  EXPECT_GE(result.work.write_latency.percentile(0.01), 100'000'000U);
}

TEST(Method, AWindowGetsTwoCheckpointsAndItsAsyncWalIsSynced) {
  Model model;
  const Measurement result = run_on(model, "wal=async\nrate=100\ntime=1.6s\nwarmup=none");
  EXPECT_EQ(result.checkpoints, 2U);
  EXPECT_GE(model.wal_syncs, 1U);
}

// Samples one second and 100 user bytes apart, with these bytes of wear between them.
std::vector<Sample> wearing(const std::vector<std::uint64_t>& steps) {
  std::vector<Sample> samples(1);
  for (const std::uint64_t step : steps) {
    const Sample last = samples.back();
    samples.push_back({.seconds = last.seconds + 1,
                       .user_bytes = last.user_bytes + 100,
                       .wear = last.wear + step});
  }
  return samples;
}

TEST(Steady, AWarmUpEndsOnlyOnceAWholePassRepeats) {
  EXPECT_FALSE(has_settled(wearing({200, 200})));
  EXPECT_FALSE(has_settled(wearing({100, 200, 200})));
  EXPECT_TRUE(has_settled(wearing({100, 300, 200, 300})));
}

TEST(Steady, AFlatStartIsNotEnoughToStopEarly) {
  EXPECT_TRUE(is_flat(wearing({10, 50, 90, 100, 101, 99})));
  EXPECT_FALSE(is_flat(wearing({100, 100, 100, 100, 110, 120})));
  const Job job = job_of("size=1M");
  EXPECT_LT(early_stop_progress(job, {}, {.seconds = 1000, .wear = kMiB}), 1);
  EXPECT_LT(early_stop_progress(job, {}, {.seconds = 1, .wear = kGiB}), 1);
  EXPECT_GE(early_stop_progress(job, {}, {.seconds = 10, .wear = 4 * kMiB}), 1);
}

TEST(Timeline, StaysSmallAndKeepsTheEndsOfEachPhase) {
  Timeline timeline;
  for (int second = 0; second < 10'000; ++second) {
    timeline.add({.phase = second < 3333 ? "warmup" : "window", .seconds = 1.0 * second});
  }
  const std::vector<Sample>& samples = timeline.samples();
  EXPECT_LE(samples.size(), Timeline::kMaxSamples);
  EXPECT_GE(samples.size(), Timeline::kMaxSamples / 2);
  for (const double end : {0, 3332, 3333, 9999}) {
    EXPECT_EQ(std::ranges::count(samples, end, &Sample::seconds), 1) << end;
  }
}

}  // namespace
}  // namespace deltaleaf::bench

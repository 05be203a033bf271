#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "bench/scratch.h"
#include "run/stages.h"
#include "run/steady.h"
#include "util/check.h"

namespace deltaleaf::bench {
namespace {

// A store in memory that notes what it is asked, and can be made to misbehave.
struct Model {
  std::mutex mutex;
  std::map<std::string, std::string, std::less<>> records;
  /// The synced puts, which are those of the window under `wal = sync`.
  std::vector<std::string> synced_puts;
  bool sync = false;
  bool loses_puts = false;
  std::chrono::milliseconds first_put_takes{0};
  std::atomic<std::uint64_t> checkpoints = 0;
  std::atomic<std::uint64_t> wal_syncs = 0;
};

class ModelEngine final : public Engine, public Session {
 public:
  explicit ModelEngine(Model& model) : model_(model) {}

  bool get(std::string_view key, Tally& tally) override {
    const std::scoped_lock lock(model_.mutex);
    const auto found = model_.records.find(key);
    if (found != model_.records.end()) tally.add(key, found->second);
    return found != model_.records.end();
  }
  void scan(std::string_view from, std::uint64_t limit, Tally& tally) override {
    const std::scoped_lock lock(model_.mutex);
    auto at = model_.records.lower_bound(from);
    for (; at != model_.records.end() && limit-- > 0; ++at) tally.add(at->first, at->second);
  }
  void put(std::string_view key, std::string_view value) override {
    const std::scoped_lock lock(model_.mutex);
    std::this_thread::sleep_for(std::exchange(model_.first_put_takes, {}));
    if (model_.sync) model_.synced_puts.push_back(std::string(key).append(value));
    if (!model_.loses_puts) model_.records[std::string(key)] = value;
  }
  void remove(std::string_view key) override {
    const std::scoped_lock lock(model_.mutex);
    model_.records.erase(std::string(key));
  }
  void write(std::span<const Change> changes) override {
    const std::scoped_lock lock(model_.mutex);
    for (const Change& change : changes) {
      model_.records[change.key] = change.value;
      if (change.remove) model_.records.erase(change.key);
    }
  }

  std::unique_ptr<Session> session() override { return std::make_unique<ModelEngine>(model_); }
  void sync_commits(bool on) override { model_.sync = on; }
  void sync_wal() override { ++model_.wal_syncs; }
  void checkpoint() override { ++model_.checkpoints; }
  [[nodiscard]] std::uint64_t checkpoints() const override { return model_.checkpoints; }
  void close() override {}
  [[nodiscard]] std::string version() const override { return "1"; }
  [[nodiscard]] Facts options() const override { return {}; }

 private:
  Model& model_;
};

Measurement run_on(Model& model, const std::string& settings) {
  const Scratch scratch;
  Job job = job_of("records=5000\n" + settings);
  job.engine.place = scratch.path();
  const OpenEngine open = [&model](const EngineConfig&, Meter&) {
    return std::make_unique<ModelEngine>(model);
  };
  if (!job.access.fill) load(job, open, "");
  return measure(job, open, *open_drive({}), "");
}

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

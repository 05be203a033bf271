#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "drive/counters/collection.h"
#include "drive/counters/window.h"
#include "drive/failure.h"
#include "drive/output.h"
#include "drive/probe/probe.h"
#include "drive/ratios.h"
#include "drive/verdict.h"
#include "util/numbers.h"

namespace deltaleaf::bench::drive {
namespace {

Reading counted(std::uint64_t host, std::uint64_t media, std::uint64_t step) {
  return {.host = {host / step * step, step}, .media = Tally{media / step * step, step}};
}

Reading uncalibrated(std::uint64_t host, std::uint64_t media, std::uint64_t unit) {
  return {.host = {host / 512'000 * 512'000, 512'000},
          .uncalibrated = Steps{host / unit, media / unit}};
}

TEST(Measuring, TruthLiesWithinTheErrorAndASizedRunIsWithinTwoPercent) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto read = trial % 2 == 0 ? counted : uncalibrated;
    const std::uint64_t unit = 4096 + random() % kGiB;
    const std::uint64_t host_start = random() % (1000 * kTiB);
    const std::uint64_t media_start = random() % (1000 * kTiB);
    const double share = 0.05 + real(random() % 300) / 100;
    const Reading first = read(host_start, media_start, unit);
    Reading last = first;
    double media = 0;
    for (std::uint64_t host = unit; !moved_enough(first, last); host += host / 20) {
      media = real(host) * share;
      last = read(host_start + host, media_start + whole(media), unit);
    }
    const Amount found = measure(first, last).media.value();
    ASSERT_LE(std::abs(real(found.bytes) - media), real(found.error)) << trial;
    ASSERT_LE(real(found.error), 0.0203 * media) << trial;
  }
}

TEST(Measuring, RunSizeFollowsTheStepAndTheCompression) {
  const RunSize size = estimate_run_size(counted(0, 0, kGiB), counted(40 * kGiB, 10 * kGiB, kGiB));
  EXPECT_EQ(size.media_bytes, 100 * kGiB);
  EXPECT_EQ(size.host_bytes, 400 * kGiB);
}

TEST(Measuring, UnfitFiguresAreNullAndSayWhy) {
  const auto note_for = [](const Reading& last, std::uint64_t metered) {
    const DriveReport report = judge(measure(counted(kTiB, kTiB, kGiB), last), metered);
    EXPECT_FALSE(report.physical_bytes_written);
    return report.notes.at(0);
  };
  EXPECT_TRUE(says(note_for(counted(2 * kTiB, kTiB + 3 * kGiB, kGiB), kTiB),
                   "inconclusive: the media counter moved 3 steps of 1 GiB"));
  EXPECT_TRUE(says(note_for(counted(2 * kTiB, kTiB, kGiB), kTiB), "moved 0 steps"));
  EXPECT_TRUE(says(note_for(counted(2 * kTiB, 0, kGiB), kTiB), "went backwards"));
  EXPECT_TRUE(says(note_for(counted(2 * kTiB, 2 * kTiB, kGiB), 2 * kTiB), "miss some writes"));
}

TEST(Measuring, OtherWritersAreNoted) {
  const Measurement measured = measure(counted(0, 0, kGiB), counted(kTiB, kTiB / 2, kGiB));
  EXPECT_TRUE(judge(measured, kTiB).notes.empty());
  const DriveReport report = judge(measured, kTiB / 2);
  EXPECT_EQ(report.physical_bytes_written, kTiB / 2);
  EXPECT_EQ(report.physical_error, kGiB);
  EXPECT_TRUE(says(report.notes.at(0), "any other program"));
}

TEST(Measuring, EachRatioHasItsErrorOrIsInconclusive) {
  const auto all = nlohmann::ordered_json::parse(R"([
    {"engine": "deltaleaf", "sweep": {"threads": "1", "page-size": "8k"},
     "drive": {"source": "ocp", "wa_physical": 2, "wa_physical_error": 0.02}},
    {"engine": "a", "sweep": {"threads": "1"},
     "drive": {"source": "ocp", "wa_physical": 4, "wa_physical_error": 0.04}},
    {"engine": "a", "sweep": {"threads": "2"},
     "drive": {"source": "ocp", "wa_physical": 9, "wa_physical_error": 0}},
    {"engine": "close", "sweep": {},
     "drive": {"source": "ocp", "wa_physical": 2.01, "wa_physical_error": 0}},
    {"engine": "failed", "sweep": {}, "drive": null}])");
  std::vector<const nlohmann::ordered_json*> jobs;
  for (const auto& job : all) jobs.push_back(&job);
  const std::vector<std::string> lines = wear_ratios(jobs);
  ASSERT_EQ(lines.size(), 3);
  EXPECT_TRUE(lines[0].ends_with("deltaleaf / a threads=1 page-size=8k: 0.500 +-0.011"))
      << lines[0];
  EXPECT_TRUE(says(lines[1], "0.995 +-0.010, inconclusive: the error covers 1"));
  EXPECT_TRUE(says(lines[2], "inconclusive, since one has no figure"));
}

TEST(Ratios, ALayoutWithCompressionIsSetAgainstThePeersAlone) {
  const auto job = [](const char* engine, double wear) {
    return nlohmann::ordered_json{
        {"engine", engine},
        {"sweep", nlohmann::ordered_json::object()},
        {"drive", {{"source", "ocp"}, {"wa_physical", wear}, {"wa_physical_error", 0}}}};
  };
  const auto ours = job("deltaleaf-zstd", 1);
  const auto ablation = job("deltaleaf-nolog", 8);
  const auto peer = job("rocksdb", 2);
  const std::vector<std::string> lines = wear_ratios({&ours, &ablation, &peer});
  ASSERT_EQ(lines.size(), 1);
  EXPECT_TRUE(says(lines[0], "deltaleaf-zstd / rocksdb: 0.500")) << lines[0];
}

/// Counters whose lateness is counted in readings, so that no test depends on the clock.
class LateCounters : public testing::Test {
 protected:
  void write(std::uint64_t bytes, int stale_readings) {
    sent_ += bytes;
    stale_readings_ = stale_readings;
  }

  std::uint64_t sent_ = 0;
  std::uint64_t shown_ = 0;
  int stale_readings_ = 0;
  std::uint64_t others_per_reading_ = 0;
  CounterSource source_{"test", 0.005, [this] {
                          sent_ += others_per_reading_;
                          if (stale_readings_-- <= 0) shown_ = sent_;
                          Reading reading = counted(shown_, shown_ / 2, 1);
                          reading.sent = sent_;
                          return reading;
                        }};
  Reading start_ = source_.read();
};

TEST_F(LateCounters, BothEndsWaitUntilTheyCatchUp) {
  write(kGiB, 12);
  Window window(source_, start_);
  write(4 * kGiB, 12);
  EXPECT_EQ(window.close().media.value().bytes, 2 * kGiB);
}

TEST_F(LateCounters, ThatNeverCatchUpAreInconclusive) {
  Window window(source_, start_);
  write(kGiB, 1'000'000);
  while (!window.long_enough()) std::this_thread::yield();
  EXPECT_TRUE(says(window.close().problem, "still 1 GiB behind"));
}

TEST_F(LateCounters, ThatNeverRestAreInconclusive) {
  others_per_reading_ = kGiB;
  Window window(source_, start_);
  EXPECT_TRUE(window.long_enough());
  EXPECT_TRUE(says(window.close().problem, "something else writes"));
}

TEST_F(LateCounters, RareRefreshesWidenTheError) {
  Window window(source_, start_);
  write(kGiB, 10);
  while (!window.long_enough()) std::this_thread::yield();
  if (shown_ == 0) GTEST_SKIP() << "the test was held up for longer than the window waits";
  const Measurement measured = window.close();
  EXPECT_EQ(measured.media.value().error, kGiB / 2);
  EXPECT_TRUE(says(judge(measured, kGiB).notes.at(0), "refreshed too rarely"));
}

TEST(Probe, RecoversThePackingOfTheDrive) {
  for (const Packing& packing :
       {Packing{}, Packing{.codec = Codec::deflate},
        Packing{.min_stored_size = 256, .rounding = 64, .block_overhead = 24}}) {
    const ProbeResult result = probe({.bytes_per_row = kMiB, .packing = packing});
    EXPECT_EQ(result.compresses, true);
    EXPECT_EQ(to_flags(result.fit.value().packing), to_flags(packing));
  }
}

TEST(Probe, SaysSoIfTheDriveDoesNotCompress) {
  const ProbeResult result = probe({.bytes_per_row = kMiB, .packing = {.codec = Codec::none}});
  EXPECT_TRUE(says(result.verdict, "does not compress"));
  EXPECT_EQ(result.fit.value().packing.codec, Codec::none);
}

TEST(Probe, EndsWithTheOptionsToUseAndAdvisesZstdWhenInDoubt) {
  struct Case {
    std::optional<bool> compresses;
    std::string reason;
    std::string compression;
    std::string flag;
  };
  for (const Case& each : {Case{true, "drive compresses, so", "none", "--compression none"},
                           Case{false, "does not compress", "zstd", "--compression zstd"},
                           Case{std::nullopt, "cannot tell", "zstd", "--compression zstd"}}) {
    const ProbeResult result{.compresses = each.compresses};
    const std::string option = "options.compression = deltaleaf::Compression::" + each.compression;
    const std::string text = to_text(result);
    EXPECT_TRUE(says(text, each.reason) && says(text, option)) << text;
    EXPECT_TRUE(text.ends_with(each.flag + "\n")) << text;
    const auto advice = nlohmann::json::parse(to_json(result)).at("advice");
    EXPECT_EQ(advice.at("compression"), each.compression);
    EXPECT_EQ(advice.at("option"), option);
    EXPECT_EQ(advice.at("flag"), each.flag);
  }
}

TEST(Probe, FindsAMappingUnitThatSequentialWritesHide) {
  for (const std::uint32_t unit : {4096U, 8192U, 16384U, 65536U}) {
    const ProbeResult result =
        probe({.bytes_per_row = kMiB, .flash = {.size = kGiB, .mapping_unit = unit}});
    EXPECT_EQ(result.blocks.back().cost, kBlockSize);
    EXPECT_EQ(result.mapping.bytes, unit);
  }
}

TEST(Probe, DoesNotTakeGarbageCollectionForAMappingUnit) {
  const ProbeResult result = probe({.bytes_per_row = 16 * kMiB,
                                    .packing = {.codec = Codec::none},
                                    .flash = {.size = 4800 * kKiB, .erase_unit = 128 * kKiB}});
  EXPECT_GT(result.mapping.rows.at(0).cost, 2 * kBlockSize);
  EXPECT_EQ(result.mapping.bytes, std::nullopt);
  EXPECT_TRUE(says(result.verdict, "mapping unit is unclear"));
}

/// A drive with 1 GiB of free flash, whose WA is a function of the GiB that the host has written.
class Collection : public testing::Test {
 protected:
  void write_until_decided(const std::function<double(double)>& wa) {
    constexpr std::uint64_t kWrite = 8 * kMiB;
    for (; !watch_.decided(); watch_.poll()) {
      media_ += whole(wa(real(host_) / real(kGiB)) * real(kWrite));
      host_ += kWrite;
    }
  }

  std::uint64_t host_ = 0;
  std::uint64_t media_ = 0;
  CollectionWatch watch_{{"test", 0, [this] { return counted(host_, media_, 1); }}, kGiB};
};

TEST_F(Collection, IsNotSteadyBeforeTheFreeFlashIsWrittenTwice) {
  EXPECT_TRUE(says(watch_.describe(), "not steady"));
  write_until_decided([](double /*written*/) { return 1; });
  EXPECT_TRUE(watch_.steady());
  EXPECT_EQ(media_, 2 * kGiB);
}

TEST_F(Collection, IsSteadyOnceTheCheapStartHardlyShowsInTheMean) {
  write_until_decided([](double written) { return written < 0.2 ? 1 : 3; });
  EXPECT_TRUE(watch_.steady());
  EXPECT_NEAR(real(media_) / real(host_), 3, 0.15);
}

TEST_F(Collection, ThatKeepsRisingIsGivenUpAndSaidSo) {
  write_until_decided([](double written) { return 1 + written; });
  EXPECT_FALSE(watch_.steady());
  EXPECT_LT(media_, 13 * kGiB);
  EXPECT_TRUE(says(watch_.describe(), "not steady"));
}

TEST_F(Collection, IsGivenUpIfTheMediaCounterStandsStill) {
  write_until_decided([](double /*written*/) { return 0; });
  EXPECT_FALSE(watch_.steady());
}

TEST(Probe, TooFewStepsAreInconclusive) {
  const ProbeResult result =
      probe({.drive = {.counters = "fake-scaleflux"}, .bytes_per_row = kBlockSize});
  EXPECT_TRUE(says(result.verdict, "inconclusive"));
  EXPECT_FALSE(result.compresses);
}

}  // namespace
}  // namespace deltaleaf::bench::drive

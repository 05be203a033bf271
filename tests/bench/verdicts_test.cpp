#include "output/verdicts.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace deltaleaf::bench {
namespace {

Json job(const std::string& engine, const Json& physical, const Json& host,
         const Json& more = Json::object()) {
  Json result = {{"name", "orders"},        {"sweep", Json::object()},
                 {"engine", engine},        {"workload", "overwrite"},
                 {"user_bytes", 1000},      {"options", {{"device", "emu"}, {"memory", 4096}}},
                 {"wa_physical", physical}, {"wa_host", host}};
  result.merge_patch(more);
  return result;
}

Json judged(const std::vector<Json>& jobs) { return judge_jobs(Json(jobs)); }

bool says(const Json& verdict, const std::string& words) {
  return verdict.at("text").get<std::string>().find(words) != std::string::npos;
}

TEST(Verdicts, EachKindOfDriveHasItsOwnWinnerAndCosts) {
  const auto costs = [](double physical, double logical, double speed) {
    return Json{{"space_amp_physical", physical},
                {"space_amp_logical", logical},
                {"ops_per_sec_settled", speed}};
  };
  const Json verdicts =
      judged({job("deltaleaf", 1.5, 6, costs(1.2, 4, 300)), job("rocksdb", 4, 8, costs(1, 2, 100)),
              job("rocksdb-zstd", 3, 3, costs(0.8, 1, 200))});
  ASSERT_EQ(verdicts.size(), 2U);
  EXPECT_EQ(verdicts[0].at("text"),
            "Compressing drive: deltaleaf wins. deltaleaf wears it least, with a physical WA of "
            "1.50 against 3.00 for rocksdb-zstd: 0.50x. It takes 1.50x the physical space, and "
            "runs at 1.50x the speed on the emulator.");
  EXPECT_EQ(verdicts[1].at("drive"), "ordinary");
  EXPECT_EQ(verdicts[1].at("outcome"), "loses");
  EXPECT_EQ(verdicts[1].at("winner"), "rocksdb-zstd");
  EXPECT_EQ(verdicts[1].at("wear_ratio"), 0.5);
  EXPECT_EQ(verdicts[1].at("space_ratio"), 0.25);
}

TEST(Verdicts, EachKindOfDriveGetsItsOwnLayoutEvenWhereTheOtherWearsLess) {
  const Json verdicts = judged({job("deltaleaf", 2, 1), job("deltaleaf-zstd", 1, 2),
                                job("deltaleaf-lz4", 1, 2.5), job("rocksdb-zstd", 4, 4)});
  EXPECT_EQ(verdicts[0].at("winner"), "deltaleaf");
  EXPECT_EQ(verdicts[1].at("winner"), "deltaleaf-zstd");
  for (const Json& verdict : verdicts) {
    EXPECT_EQ(verdict.at("wear_ratio"), 0.5);
    EXPECT_FALSE(says(verdict, "was not run") || says(verdict, "no figure")) << verdict;
  }
}

TEST(Verdicts, TheOtherLayoutStandsInAndTheMissingOneIsNamed) {
  const Json plain = judged({job("deltaleaf", 2, 6), job("rocksdb-zstd", 3, 3)});
  EXPECT_TRUE(says(plain[1], "deltaleaf-zstd has the layout for such a drive")) << plain[1];
  const Json lz4 = judged({job("deltaleaf-lz4", 2, 2), job("rocksdb-zstd", 3, 3)});
  EXPECT_TRUE(says(lz4[0], "deltaleaf has the layout for such a drive")) << lz4[0];
  EXPECT_EQ(lz4[1].at("outcome"), "wins");
}

TEST(Verdicts, WithoutAPeerTheLayoutsAreComparedWithEachOther) {
  const Json verdicts = judged({job("deltaleaf", 1, 6), job("deltaleaf-zstd", 2, 2)});
  EXPECT_EQ(verdicts[0].at("rival"), "deltaleaf-zstd");
  EXPECT_EQ(verdicts[1].at("rival"), "deltaleaf");
}

TEST(Verdicts, ALeadWithinTheNoiseOrTheSpreadIsATie) {
  const Json spread = {{"spread", {{"wa_host", {{"min", 1.9}, {"max", 3.5}}}}}};
  for (const Json& verdict : judged({job("deltaleaf", 1.6, 2), job("rocksdb", 1.7, 3, spread)})) {
    EXPECT_EQ(verdict.at("outcome"), "ties") << verdict;
  }
}

TEST(Verdicts, OnlyTheSameWorkIsComparedWhateverItsSection) {
  const Json other_work = {{"options", {{"memory", 1}}}};
  const Json own_setting = {{"name", "held"}, {"options", {{"rocksdb.num_levels", "3"}}}};
  const Json verdicts = judged({job("deltaleaf", 2, 2), job("wiredtiger", 0.1, 0.1, other_work),
                                job("rocksdb", 1, 1, own_setting)});
  ASSERT_EQ(verdicts.size(), 2U);
  EXPECT_EQ(verdicts[0].at("winner"), "rocksdb (section held)");
}

TEST(Verdicts, AnEngineThatDoesNotFitLosesOnThatFlashAlone) {
  const Json flash = {{"flash_size", 100}};
  const Json verdicts = judged({job("deltaleaf", {}, {}, {{"options", flash}, {"fits", false}}),
                                job("rocksdb", 3, 6, {{"options", flash}, {"wa_flash", 4}})});
  EXPECT_EQ(verdicts[0].at("outcome"), "loses");
  EXPECT_TRUE(says(verdicts[0], "do not fit: deltaleaf")) << verdicts[0];
  EXPECT_EQ(verdicts[1].at("outcome"), nullptr);
}

TEST(Verdicts, WhatWasNotMeasuredIsNotJudgedAndAPassedBudgetIsNamed) {
  const Json over = {{"over_budget", true}, {"engine_peak_memory", 8192}};
  const Json verdicts = judged({job("deltaleaf", {}, 6), job("rocksdb", {}, 3, over)});
  EXPECT_EQ(verdicts[0].at("outcome"), nullptr);
  EXPECT_TRUE(says(verdicts[0], "no verdict")) << verdicts[0];
  EXPECT_TRUE(says(verdicts[1], "rocksdb used 8 KiB of memory, past the budget of 4 KiB"));
  EXPECT_TRUE(judged({job("deltaleaf", 1, 1)}).empty());
}

}  // namespace
}  // namespace deltaleaf::bench

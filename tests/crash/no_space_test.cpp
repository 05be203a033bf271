#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

enum class Limit : std::uint8_t { physical_capacity, fixed_size };

/// A store on a small compressing drive.
class NoSpace : public testing::TestWithParam<std::tuple<Limit, bool, unsigned>> {
 protected:
  static EmulatorOptions drive_options() {
    if (std::get<Limit>(GetParam()) == Limit::fixed_size) {
      return {.fixed_blocks = 24 * kMiB / kBlockSize};
    }
    return {.physical_capacity = 4 * kMiB};
  }

  /// Puts until the store refuses, and forgets keys whose put is in doubt.
  std::uint64_t fill_up(std::size_t value_size) {
    for (std::uint64_t count = 0; count < 1'000'000; ++count) {
      const std::string key = numbered_key(random_.next());
      const std::string value = random_.bytes(value_size);
      const Status status = db_.put(key, value, {.sync = count % 500 == 0});
      if (status) {
        model_.trees[""][key] = value;
        continue;
      }
      must_fail(status, ErrorCode::no_space);
      if (is_in_doubt(status.error())) must(db_.remove(key, kUnsynced));
      return count;
    }
    throw Violation("the drive never filled up");
  }

  void remove_half() {
    Records& records = model_.trees[""];
    for (std::size_t left = records.size() / 2; left > 0; --left) {
      must(db_.remove(records.begin()->first, {.sync = left % 200 == 1}));
      records.erase(records.begin());
    }
  }

  void require_intact() const {
    require_contents(db_.snapshot(), model_);
    must(db_.verify());
  }

  // Flushers can fall a whole budget behind, which calls for the reserve that the manual advises.
  static std::uint64_t reserve_size() {
    const auto [limit, wal, threads] = GetParam();
    if (threads == 0) return 0;
    return kMinMemoryBudget * (wal ? 1 : 2) * (limit == Limit::fixed_size ? 4 : 1);
  }

  Options options_{.memory_budget = kMinMemoryBudget,
                   .wal = std::get<bool>(GetParam()),
                   .wal_size = 256 * kKiB,
                   .reserve_size = reserve_size(),
                   .flush_threads = std::get<unsigned>(GetParam())};
  Random random_{base_seed()};
  Model model_;
  std::shared_ptr<FaultyDrive> drive_ = must(FaultyDrive::create(1, drive_options()));
  Db db_ = must(Db::open(drive_, options_));
};

TEST_P(NoSpace, ReadsAndRemovesWorkAndPutsResumeWithoutReopening) {
  for (int round = 0; round < 3; ++round) {
    EXPECT_GT(fill_up(200), 1000) << "round " << round;
    EXPECT_FALSE(db_.stats().read_only);
    require_contents(db_.snapshot(), model_);
    remove_half();
    must(db_.checkpoint());
  }
  must(db_.put("key", model_.trees[""]["key"] = "value"));
  EXPECT_FALSE(db_.stats().out_of_space);
  require_intact();
}

TEST_P(NoSpace, CompactWorksOnceRemovesHaveMadeRoom) {
  fill_up(200);
  if (const Status early = db_.compact(); !early) must_fail(early, ErrorCode::no_space);
  remove_half();
  remove_half();
  must(db_.compact());
  require_intact();
}

TEST_P(NoSpace, RangeRemovalMakesRoomAmongLargeValues) {
  EXPECT_GT(fill_up(50'000), 30);
  must(db_.remove_range({"\x40"}));
  model_.apply({{Change::Kind::remove_range, "", "\x40"}});
  must(db_.checkpoint());
  EXPECT_GT(fill_up(50'000), 15);
  require_contents(db_.snapshot(), model_);
}

TEST_P(NoSpace, AFullStoreOpensAfterACrashAndCanBeEmptied) {
  fill_up(200);
  must(db_.sync());
  db_ = must(Db::open(crashed_copy(*drive_, Survival::random), options_));
  require_contents(db_.snapshot(), model_);
  remove_half();
  must(db_.checkpoint());
  EXPECT_GT(fill_up(200), 1000);
}

TEST_P(NoSpace, AValueThatCannotFitChangesNothing) {
  must(db_.put("key", model_.trees[""]["key"] = "value"));
  must_fail(db_.put("key", random_.bytes(30 * kMiB)), ErrorCode::no_space);
  require_intact();
  EXPECT_GT(fill_up(200), 1000);
}

std::string variant_name(const testing::TestParamInfo<NoSpace::ParamType>& test) {
  return std::string(std::get<bool>(test.param) ? "wal" : "nowal") +
         (std::get<unsigned>(test.param) > 0 ? "_threads" : "");
}

INSTANTIATE_TEST_SUITE_P(FullFlash, NoSpace,
                         testing::Combine(testing::Values(Limit::physical_capacity),
                                          testing::Bool(), testing::Values(0U, 3U)),
                         variant_name);
INSTANTIATE_TEST_SUITE_P(FullDisk, NoSpace,
                         testing::Combine(testing::Values(Limit::fixed_size), testing::Values(true),
                                          testing::Values(0U, 3U)),
                         variant_name);

using MoreSpace = StoreTest;

// Without a WAL, removes free nothing until all pending puts are in their leaves, and those may
// need more extents than the reserve has.
TEST_F(MoreSpace, WithoutAWalAFullDiskKeepsItsLastCheckpointAndReopeningLetsRemovesThrough) {
  options_ = {.memory_budget = kMinMemoryBudget, .wal = false, .flush_threads = 0};
  drive_ = must(FaultyDrive::create(1, {.fixed_blocks = 24 * kMiB / kBlockSize}));
  db_ = must(Db::open(drive_, options_));
  Model model = fill(db_, 2000, 100);
  must(db_.checkpoint());
  Status status;
  while (status) status = db_.put("z" + random_.bytes(8), random_.bytes(200));
  must_fail(status, ErrorCode::no_space);
  EXPECT_TRUE(read_records(db_.cursor({.upper_bound = "z"})) == model.trees[""]);

  crash();
  must(db_.remove_range({"z"}));
  must(db_.checkpoint());
  must(db_.put("key", model.trees[""]["key"] = "value"));
  require_intact(model);
}

TEST_F(MoreSpace, ABatchThatCannotFitHoldsUpNothingElse) {
  drive_ = must(FaultyDrive::create(1, {.fixed_blocks = 4 * kMiB / kBlockSize}));
  db_ = must(Db::open(drive_, {.flush_threads = 0}));
  fill(db_, 2000, 100);
  WriteBatch batch;
  for (std::uint64_t i = 0; i < 6000; ++i) batch.put(numbered_key(i), stamped_value(i, 1000));
  must_fail(db_.write(batch), ErrorCode::no_space);
  must(db_.remove(numbered_key(0)));
  must(db_.remove_range({}));
  must(db_.put("key", "value"));
  require_intact({{{"", {{"key", "value"}}}}});
}

TEST_F(MoreSpace, PutsResumeWhenSomeoneElseMakesRoom) {
  Model model = fill(db_, 2000, 100);
  must(db_.sync());
  drive_->fail_write(1, FaultyDrive::kForever, ErrorCode::no_space);
  Status status;
  for (std::uint64_t i = 0; status && i < 100'000; ++i) {
    status = db_.put(numbered_key(i % 2000), stamped_value(i % 2000, 100), kUnsynced);
  }
  must_fail(status, ErrorCode::no_space);
  EXPECT_TRUE(db_.stats().out_of_space);
  require_contents(db_.snapshot(), model);

  drive_->clear_faults();
  must(db_.put("key", model.trees[""]["key"] = "value"));
  crash();
  require_intact(model);
}

}  // namespace
}  // namespace deltaleaf::test

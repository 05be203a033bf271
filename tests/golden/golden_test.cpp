#include <gtest/gtest.h>

#include "base/bytes.h"
#include "base/checksum.h"
#include "golden/contents.h"
#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

class Golden : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    write_file(path_, bytes_);
    for (const Commit& commit : checkpointed_commits()) model_.apply(commit);
    for (const Commit& commit : last_commits()) model_.apply(commit);
  }

  /// Every version keeps the version number and the checksum in these places.
  void set_format_version(std::size_t block, std::uint32_t version) {
    constexpr std::size_t kVersionOffset = 8;
    constexpr std::size_t kChecksumOffset = 504;
    char* superblock = &bytes_[block * kBlockSize];
    internal::store(superblock + kVersionOffset, version);
    internal::store(superblock + kChecksumOffset,
                    internal::checksum64({superblock, kChecksumOffset}));
    write_file(path_, bytes_);
  }

  TempDir dir_;
  std::filesystem::path path_ = dir_ / "store";
  std::string bytes_ = read_file(DELTALEAF_GOLDEN_DIR "/" + GetParam() + ".dl");
  Model model_;
};

TEST_P(Golden, OpensReadOnlyAndStaysAsItIs) {
  const Db db = must(Db::open(path_, read_only({})));
  EXPECT_EQ(db.stats().format_version, GetParam()[1] - '0');
  EXPECT_EQ(db.stats().memory.deltas > 0, GetParam().ends_with("crashed"))
      << "only it needs recovery";
  EXPECT_GT(db.stats().leaves, 8);
  require_contents(db.snapshot(), model_);
  must(db.verify());
  EXPECT_TRUE(read_file(path_) == bytes_);
}

TEST_P(Golden, TakesNewWrites) {
  must(must(Db::open(path_)).put("new", model_.trees[""]["new"] = "value"));
  const Db db = must(Db::open(path_));
  require_contents(db.snapshot(), model_);
  must(db.verify());
}

TEST_P(Golden, ANewerFormatInEitherSuperblockIsRefusedByNameAndUnchanged) {
  for (const auto& [first, second] : {std::pair{7U, 7U}, {7U, 1U}, {1U, 7U}}) {
    set_format_version(0, first);
    set_format_version(64, second);
    for (const Options& options : {Options{}, read_only({}), Options{.erase_device = true}}) {
      must_fail(Db::open(path_, options), ErrorCode::unsupported_format, "version 7");
      EXPECT_TRUE(read_file(path_) == bytes_);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, Golden,
                         testing::Values("v1-clean", "v1-crashed", "v2-clean", "v2-crashed"),
                         [](const auto& test) {
                           return std::string(test.param).replace(2, 1, "_");
                         });

class GoldenWithSteps : public testing::TestWithParam<std::string> {};

TEST_P(GoldenWithSteps, HasItsOperandsTimesAndLongKeysBeforeAndAfterARewrite) {
  const TempDir dir;
  write_file(dir / "store", read_file(DELTALEAF_GOLDEN_DIR "/v2-steps-" + GetParam() + ".dl"));
  Model model;
  for (const Commit& commit : commits_with_steps()) model.apply(commit);
  set_test_time(kGoldenTime);
  Db db = must(Db::open(dir / "store", with_test_rules({})));
  EXPECT_EQ(to_string(db.stats().compression), GetParam());
  require_contents(db.snapshot(), model);
  must(db.verify());

  const std::size_t records = model.trees[""].size();
  set_test_time(kGoldenTime + std::chrono::hours(25));
  model.expire(test_time());
  EXPECT_LT(model.trees[""].size(), records);
  require_contents(db.snapshot(), model);
  must(db.compact());
  require_contents(db.snapshot(), model);
  must(db.verify());
}

INSTANTIATE_TEST_SUITE_P(Layouts, GoldenWithSteps, testing::Values("none", "zstd", "lz4"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace deltaleaf::test

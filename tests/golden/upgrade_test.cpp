#include <gtest/gtest.h>

#include <set>

#include "golden/contents.h"
#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

class Upgrade : public testing::TestWithParam<std::string> {
 protected:
  Upgrade() {
    for (const Commit& commit : checkpointed_commits()) model_.apply(commit);
    for (const Commit& commit : last_commits()) model_.apply(commit);
    must(drive_->resize(bytes_.size() / kBlockSize));
    write_blocks(*drive_, 0, bytes_);
  }

  std::string bytes_ = read_file(DELTALEAF_GOLDEN_DIR "/v1-" + GetParam() + ".dl");
  std::shared_ptr<FaultyDrive> drive_ = new_faulty_drive();
  Options options_ = tiny_options();
  Model model_;
};

TEST_P(Upgrade, RewritesNoLeafThatHasNothingPending) {
  const Db db = must(Db::open(drive_, options_));
  const Stats stats = db.stats();
  EXPECT_EQ(stats.format_version_at_open, 1);
  EXPECT_EQ(stats.format_version, 2);
  EXPECT_LT(stats.rebases, GetParam() == "clean" ? 1 : stats.leaves / 2);
  require_contents(db.snapshot(), model_);
  must(db.verify());
}

// The release that wrote it could open it too, and knows nothing of readers.
TEST_P(Upgrade, UntilThenAReaderKeepsWritersOut) {
  const TempDir dir;
  write_file(dir / "store", bytes_);
  Db reader = must(Db::open(dir / "store", read_only(options_)));
  must_fail(Db::open(dir / "store", options_), ErrorCode::locked);
  must(reader.refresh());
  require_contents(reader.snapshot(), model_);
  must(reader.close());
  must(Db::open(dir / "store", options_));
}

TEST_P(Upgrade, CanBeRefusedWithoutAChange) {
  options_.upgrade_format = false;
  must_fail(Db::open(drive_, options_), ErrorCode::unsupported_format, "upgrade_format");
  require_contents(must(Db::open(drive_, read_only(options_))).snapshot(), model_);
  EXPECT_TRUE(read_blocks(*drive_, 0, drive_->block_count()) == bytes_);
}

TEST_P(Upgrade, SurvivesAPowerCutAtEveryWrite) {
  std::set<std::uint32_t> versions;
  for (std::uint64_t nth = 1; versions.size() < 2 || nth < 40; ++nth) {
    ASSERT_LT(nth, 1000);
    const auto drive = drive_->clone(nth);
    drive->cut_power_at(nth);
    static_cast<void>(Db::open(drive, options_));
    for (std::uint64_t outcome = 0; outcome < 3; ++outcome) {
      const Db db = must(Db::open(crashed_copy(*drive, Survival::random, outcome), options_));
      versions.insert(db.stats().format_version_at_open);
      require_contents(db.snapshot(), model_);
      must(db.verify());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Version1, Upgrade, testing::Values("clean", "crashed"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace deltaleaf::test

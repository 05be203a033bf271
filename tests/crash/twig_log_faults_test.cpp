#include <set>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

/// Several twigs, each with deltas for most of its leaves in its log.
class LoggedTwigs : public StoreTest {
 protected:
  static constexpr std::uint64_t kKeys = 20'000;
  static constexpr std::uint64_t kVictim = 7000;

  LoggedTwigs() {
    options_.page_size = 8 * kKiB;
    options_.log_blocks = 2;
    options_.reserve_size = 0;
    options_.twig_logs = TwigLogs::always;
  }

  void build() {
    model_ = load(db_, kKeys, 100);
    for (std::uint64_t round = 0; round < 3; ++round) {
      for (std::uint64_t key = round; key < kKeys; key += 50) must(put(key, "logged"));
      must(db_.checkpoint());
    }
    victim_ = must(db_.inspect(Tree{}, numbered_key(kVictim)));
    ASSERT_FALSE(victim_.twig_log.empty());
  }
  Status put(std::uint64_t key, const std::string& value) {
    Status status = db_.put(numbered_key(key), value, kUnsynced);
    if (status) records()[numbered_key(key)] = value;
    return status;
  }
  void remove_range(std::uint64_t begin, std::uint64_t end) {
    must(db_.remove_range({begin == 0 ? "" : numbered_key(begin), numbered_key(end)}));
    records().erase(records().lower_bound(numbered_key(begin)),
                    records().lower_bound(numbered_key(end)));
  }
  void damage(std::uint64_t block) {
    must(db_.close());
    write_blocks(*drive_, block, std::string(kBlockSize, 'x'));
    db_ = must(Db::open(drive_, options_));
  }
  /// Writes until every log has had to be drained, and returns the keys that were refused.
  std::set<std::uint64_t> overwrite_all() {
    std::set<std::uint64_t> refused;
    for (std::uint64_t i = 0; i < 2 * kKeys; ++i) {
      const std::uint64_t key = i * 7919 % kKeys;
      const Status status = put(key, stamped_value(i, 100));
      if (status) continue;
      must_fail(status, ErrorCode::corruption, "checksum");
      refused.insert(key);
    }
    return refused;
  }
  Records& records() { return model_.trees[""]; }

  Model model_;
  ExtentReport victim_;
};

class DamagedTwigs : public LoggedTwigs, public testing::WithParamInterface<Compression> {
 protected:
  void SetUp() override {
    options_.compression = GetParam();
    recreate();
    build();
  }
};

TEST_P(DamagedTwigs, ADamagedLeafCostsTheOthersNothingOfTheLog) {
  damage(victim_.page.block);
  const std::set<std::uint64_t> refused = overwrite_all();
  ASSERT_FALSE(refused.empty());
  EXPECT_LT(*refused.rbegin() - *refused.begin(), 100);
  must(db_.sync());
  crash();
  remove_range(kVictim - 100, kVictim + 100);
  require_intact(model_);
}

TEST_P(DamagedTwigs, ADamagedLogBlockIsNamedAndNeverGivesAnOlderValue) {
  // The newest run of a packed log may share its block with the summary, which every key needs.
  const ExtentReport::Part block =
      GetParam() == Compression::none ? victim_.twig_log.back() : victim_.twig_log.front();
  damage(block.block);
  must_fail(db_.get(block.records.front().key), ErrorCode::corruption, "twig log block");
  must_fail(db_.verify(), ErrorCode::corruption, "twig log block");
  EXPECT_EQ(must(db_.get(numbered_key(kVictim + 25))), records()[numbered_key(kVictim + 25)]);

  const TempDir dir;
  write_file(dir / "store", read_blocks(*drive_, 0, drive_->block_count()));
  EXPECT_FALSE(must(salvage(dir / "store", dir / "copy")).lost.empty());
  const Db salvaged = must(Db::open(dir / "copy", read_only({})));
  Cursor saved = salvaged.cursor();
  std::uint64_t count = 0;
  for (saved.first(); saved.valid(); saved.next(), ++count) {
    ASSERT_EQ(saved.value(), records()[std::string(saved.key())]);
  }
  EXPECT_GT(count, kKeys / 2);

  const std::set<std::uint64_t> refused = overwrite_all();
  ASSERT_FALSE(refused.empty());
  EXPECT_LT(refused.size(), kKeys / 2);
  remove_range(0, 15'000);
  require_intact(model_);
}

INSTANTIATE_TEST_SUITE_P(Crash, DamagedTwigs, kBothLayouts, name_of_layout);

/// Whether the flash runs out, or else the blocks.
class FullOfLoggedTwigs : public LoggedTwigs,
                          public testing::WithParamInterface<std::tuple<bool, Compression>> {
 protected:
  void SetUp() override {
    EmulatorOptions drive{.packing = {.codec = Codec::none}};
    options_.compression = std::get<Compression>(GetParam());
    if (std::get<bool>(GetParam())) {
      drive.physical_capacity = 12 * kMiB;
    } else {
      drive.fixed_blocks =
          (options_.compression == Compression::none ? 20 : 10) * kMiB / kBlockSize;
    }
    drive_ = must(FaultyDrive::create(1, drive));
    db_ = must(Db::open(drive_, options_));
    build();
    Status status;
    for (std::uint64_t i = 0; status; ++i) {
      const std::string key = numbered_key(i * 7919 % kKeys) + std::to_string(i);
      const std::string value = random_.bytes(100);
      if (status = db_.put(key, value, kUnsynced); status) records()[key] = value;
    }
    must_fail(status, ErrorCode::no_space, "");
    ASSERT_GT(db_.stats().twig_log_appends, 10);
  }
};

TEST_P(FullOfLoggedTwigs, RangesInsideATwigCanBeRemoved) {
  for (std::uint64_t begin = 100; begin < kKeys; begin += 1000) remove_range(begin, begin + 700);
  must(put(1, "fits again"));
  require_intact(model_);
}

TEST_P(FullOfLoggedTwigs, AllCanBeRemovedAfterAReopen) {
  static_cast<void>(db_.close());
  db_ = must(Db::open(drive_, options_));
  remove_range(1, kKeys + 1);
  must(put(1, "fits again"));
  require_intact(model_);
}

INSTANTIATE_TEST_SUITE_P(Crash, FullOfLoggedTwigs, testing::Combine(testing::Bool(), kBothLayouts),
                         [](const auto& test) {
                           return (std::get<bool>(test.param) ? "flash_" : "blocks_") +
                                  std::string(to_string(std::get<Compression>(test.param)));
                         });

}  // namespace
}  // namespace deltaleaf::test

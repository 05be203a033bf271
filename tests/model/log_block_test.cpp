#include <gtest/gtest.h>

#include <vector>

#include "support/check.h"
#include "support/data.h"
#include "support/random.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

/// 128 B records in ScaleFlux's shape: 8 KiB pages with one log block.
class LogBlock : public testing::TestWithParam<bool> {
 protected:
  static constexpr std::uint64_t kFirstKey = 500;

  void SetUp() override {
    options_.page_size = 8 * kKiB;
    options_.log_blocks = 1;
    options_.delta_buffer = GetParam();
    Db db = must(Db::open(drive_, options_));
    BulkLoader loader = must(db.begin_bulk_load());
    for (std::uint64_t i = 0; i < 1000; ++i) must(loader.put(numbered_key(i), random_.bytes(120)));
    must(loader.commit());
    extent_ = must(db.inspect(Tree{}, numbered_key(kFirstKey)));
    ASSERT_GT(extent_.page.records.size(), 30);
    ASSERT_TRUE(extent_.log.empty());
  }

  [[nodiscard]] std::uint64_t log_block() const { return extent_.page.block + 2; }
  [[nodiscard]] const std::string& key(std::size_t index) const {
    return extent_.page.records.at(index).key;
  }

  /// Makes three changes, each with its checkpoint, and returns their values.
  std::vector<std::string> change_three_times(Db& db) {
    std::vector<std::string> values;
    for (const std::size_t index : {20, 3, 11}) {
      values.push_back(random_.bytes(120));
      must(db.put(key(index), values.back()));
      must(db.checkpoint());
    }
    return values;
  }

  /// From now on, keeps each request of this kind that touches the extent, and a write's bytes.
  void watch_extent(IoKind kind) {
    drive_->set_observer([this, kind](const IoEvent& event) {
      const bool touches =
          event.block <= log_block() && event.block + event.count > extent_.page.block;
      if (event.kind != kind || !touches) return;
      requests_.push_back({event.block, event.count});
      written_.emplace_back(reinterpret_cast<const char*>(event.data.data()), event.data.size());
    });
  }

  Options options_ = tiny_options();
  Random random_{1};
  std::shared_ptr<FaultyDrive> drive_ = new_faulty_drive();
  ExtentReport extent_;
  std::vector<BlockRange> requests_;
  std::vector<std::string> written_;
};

TEST_P(LogBlock, ThreeChangesWriteItThreeTimesAndNeverThePage) {
  Db db = must(Db::open(drive_, options_));
  watch_extent(IoKind::write);
  const std::vector<std::string> values = change_three_times(db);

  ASSERT_EQ(requests_.size(), 3);
  const BlockMeter meter = must(BlockMeter::create());
  std::string earlier;
  std::uint64_t physical_bytes = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(requests_[i].block, log_block());
    EXPECT_EQ(requests_[i].count, 1);
    const std::string used = written_[i].substr(0, written_[i].find_last_not_of('\0') + 1);
    EXPECT_TRUE(used.starts_with(earlier));
    EXPECT_NE(used.find(values[i], earlier.size()), std::string::npos);
    EXPECT_LE(used.size(), earlier.size() + 128 + 8) << "the rest of the block must be zeros";
    earlier = used;
    physical_bytes += meter.cost(std::as_bytes(std::span(written_[i])));
  }
  EXPECT_LT(physical_bytes, 1000) << "768 B of records, and the codec's frames";
  EXPECT_EQ(db.stats().written.log, 3 * kBlockSize);
  EXPECT_EQ(db.stats().written.page, 0);
}

TEST_P(LogBlock, InspectShowsThePageTheDeltasAndTheZeros) {
  Db db = must(Db::open(drive_, options_));
  const std::vector<std::string> values = change_three_times(db);

  const ExtentReport extent = must(db.inspect(Tree{}, key(0)));
  EXPECT_EQ(extent.page.block, extent_.page.block);
  EXPECT_EQ(extent.unused_log_blocks, 0);
  ASSERT_EQ(extent.log.size(), 1);
  const ExtentReport::Part& log = extent.log.front();
  EXPECT_EQ(log.block, log_block());
  EXPECT_EQ(log.used_bytes + log.zero_bytes, kBlockSize);
  ASSERT_EQ(log.records.size(), 3);
  EXPECT_EQ(log.records[0].key, key(20));
  EXPECT_TRUE(log.records[2].value == values[2]);
}

TEST_P(LogBlock, LoadingALeafIsOneRead) {
  Db db = must(Db::open(drive_, options_));
  const std::vector<std::string> values = change_three_times(db);
  must(db.close());

  db = must(Db::open(drive_, options_));
  watch_extent(IoKind::read);
  EXPECT_TRUE(must(db.get(key(3))) == values[1]);
  EXPECT_TRUE(must(db.get(key(4))) == extent_.page.records[4].value);
  ASSERT_EQ(requests_.size(), 1);
  EXPECT_EQ(requests_[0].block, extent_.page.block);
  EXPECT_EQ(requests_[0].count, 3);
}

TEST_P(LogBlock, OnlyAWriteWithoutTheBufferReadsThePage) {
  Db db = must(Db::open(drive_, options_));
  watch_extent(IoKind::read);
  change_three_times(db);
  const bool read_page = std::ranges::any_of(
      requests_, [this](BlockRange request) { return request.block < log_block(); });
  EXPECT_EQ(read_page, !options_.delta_buffer);
}

INSTANTIATE_TEST_SUITE_P(Model, LogBlock, testing::Bool(),
                         [](const auto& test) { return test.param ? "buffer" : "nobuffer"; });

}  // namespace
}  // namespace deltaleaf::test

#include "meter/meter.h"

#include <gtest/gtest.h>

#include <fstream>

#include "bench/scratch.h"

namespace deltaleaf::bench {
namespace {

class MeterTest : public testing::Test {
 protected:
  void append(const std::string& bytes) {
    std::ofstream(path_, std::ios::app | std::ios::binary) << bytes;
    file_->wrote_buffered(contents_.size(), bytes.size());
    contents_ += bytes;
  }
  [[nodiscard]] std::uint64_t cost_of_contents() const {
    return BlockMeter::create()->cost(std::as_bytes(std::span(contents_)));
  }

  Scratch scratch_;
  std::filesystem::path path_ = scratch_.path() / "file";
  Meter meter_{Packing{}};
  std::shared_ptr<FileMeter> file_ = meter_.file(path_);
  std::string contents_;
};

TEST_F(MeterTest, AHundredAppendsAndOneSyncCostOneBlock) {
  for (std::uint64_t i = 0; i < 100; ++i) append(random_bytes(40, i));
  EXPECT_EQ(meter_.counters().host_bytes_written, 0U);
  file_->synced();
  file_->synced();
  file_->closed();
  EXPECT_EQ(meter_.counters().host_bytes_written, kBlockSize);
  EXPECT_EQ(meter_.counters().physical_bytes_written, cost_of_contents());
  EXPECT_EQ(meter_.counters().host_bytes_unsynced, 0U);
}

TEST_F(MeterTest, EachSyncOfAPackedLogPaysForTheWholeBlockAgain) {
  std::uint64_t expected = 0;
  for (std::uint64_t i = 0; i < 3; ++i) {
    append(random_bytes(128, i));
    file_->synced();
    expected += cost_of_contents();
  }
  EXPECT_EQ(meter_.counters().host_bytes_written, 3 * kBlockSize);
  EXPECT_EQ(meter_.counters().physical_bytes_written, expected);
  EXPECT_EQ(meter_.space(scratch_.path()).physical, cost_of_contents());
}

TEST_F(MeterTest, OverlappingWritesDirtyEachBlockOnceAndACloseChargesThem) {
  append(random_bytes(5 * kBlockSize, 1));
  file_->synced();
  file_->wrote_buffered(4 * kBlockSize, 1);
  file_->wrote_buffered(0, 10);
  file_->wrote_buffered(kBlockSize - 1, 2);
  file_->wrote_buffered(20, 10);
  file_->closed();
  EXPECT_EQ(meter_.counters().host_bytes_written, 8 * kBlockSize);
  EXPECT_EQ(meter_.counters().host_bytes_unsynced, 3 * kBlockSize);
}

TEST_F(MeterTest, SpaceFollowsTrimsTruncationRenamesAndRemoval) {
  const auto physical = [this] { return meter_.space(scratch_.path()).physical; };
  const std::string bytes = random_bytes(4 * kBlockSize, 1);
  file_->wrote_direct(0, std::as_bytes(std::span(bytes)));
  EXPECT_EQ(physical(), 4 * kBlockSize);
  file_->trimmed(0, kBlockSize);
  file_->truncated(3 * kBlockSize);
  file_.reset();
  meter_.renamed(path_, scratch_.path() / "other");
  EXPECT_EQ(physical(), 2 * kBlockSize);
  meter_.removed(scratch_.path() / "other");
  EXPECT_EQ(physical(), 0U);
}

TEST_F(MeterTest, FilesOfAnEarlierProcessCountAsSpaceAndNotAsWrites) {
  append(random_bytes(6000, 1));
  Meter later{Packing{}};
  later.adopt(scratch_.path());
  EXPECT_EQ(later.space(scratch_.path()).physical, cost_of_contents());
  EXPECT_EQ(later.space(scratch_.path()).logical, 6000U);
  EXPECT_EQ(later.counters().host_bytes_written, 0U);
}

TEST(WriteGrid, WidensItsCellsAndLosesNothing) {
  WriteGrid grid;
  grid.add(0, 0, 1);
  grid.add(100, kGiB - 1, 2);
  grid.crop();
  EXPECT_EQ(grid.seconds_per_slice, 2);
  EXPECT_EQ(grid.bytes_per_bin, 16 * kMiB);
  EXPECT_EQ(grid.bytes.at(0).at(0), 1U);
  EXPECT_EQ(grid.bytes.at(50).at(63), 2U);
}

}  // namespace
}  // namespace deltaleaf::bench

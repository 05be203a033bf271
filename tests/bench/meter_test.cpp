#include "meter/meter.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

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

TEST_F(MeterTest, ATrimOfAFileFreesOnlyTheHoleThatItLeft) {
  append(random_bytes(8 * kBlockSize, 1));
  file_->synced();
  const int descriptor = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  for (const off_t block : {2, 6}) {
    ASSERT_EQ(
        ::fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block * 4096, 8192), 0);
  }
  ::close(descriptor);
  for (const std::uint64_t block : {0U, 2U, 4U, 6U}) {
    file_->punched(block * kBlockSize, 2 * kBlockSize);
  }
  EXPECT_EQ(meter_.space(scratch_.path()).physical, 4 * kBlockSize);
}

class FlashUnderMeter : public testing::Test {
 protected:
  void write_file(const std::string& name) {
    meter_.file(name)->wrote_direct(0, std::as_bytes(std::span(mebibyte_)));
  }

  Meter meter_{Packing{.codec = Codec::none}, {.size = 4 * kMiB}};
  std::string mebibyte_ = std::string(kMiB, 'x');
};

TEST_F(FlashUnderMeter, RemovedFilesLeaveTheirFlashToLaterOnes) {
  for (int file = 0; file < 20; ++file) {
    write_file(std::to_string(file));
    meter_.removed(std::to_string(file - 2));
  }
  EXPECT_EQ(meter_.flash_overflow(), std::nullopt);
  EXPECT_EQ(meter_.counters().flash_bytes_written, 20 * kMiB);
  EXPECT_GE(meter_.counters().flash_erases, 16 * kMiB / (16 * kKiB));
}

TEST_F(FlashUnderMeter, FilesThatDoNotFitTogetherAreReportedForGood) {
  for (const char* name : {"a", "b", "c"}) write_file(name);
  EXPECT_EQ(meter_.flash_overflow(), std::nullopt);
  write_file("d");
  meter_.removed("a");
  write_file("b");
  EXPECT_NE(meter_.flash_overflow().value_or("").find("does not fit"), std::string::npos);
  EXPECT_EQ(meter_.counters().flash_bytes_written, 3 * kMiB);
  EXPECT_EQ(meter_.counters().physical_bytes_written, 5 * kMiB);
}

TEST_F(MeterTest, AdoptedFilesAreOnTheFlashAndAreRewrittenWithTheirMappingUnit) {
  append(random_bytes(8 * kBlockSize, 1));
  Meter later{Packing{}, {.size = 4 * kMiB, .mapping_unit = 4 * kBlockSize}};
  later.adopt(scratch_.path());
  EXPECT_EQ(later.counters().flash_bytes_written, 0U);
  later.file(path_)->wrote_buffered(5 * kBlockSize, 1);
  later.file(path_)->synced();
  EXPECT_EQ(later.counters().physical_bytes_written, kBlockSize);
  EXPECT_EQ(later.counters().flash_bytes_written, 4 * kBlockSize);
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

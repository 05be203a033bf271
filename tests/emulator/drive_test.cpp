#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <thread>

#include "deltaleaf/emulator.h"
#include "emulator/blocks.h"

namespace deltaleaf::emulator_test {
namespace {

constexpr std::array<std::size_t, 8> kFills{0, 1, 128, 1000, 2048, 4000, 4090, 4096};

std::shared_ptr<EmulatedDrive> make_drive(const Packing& packing = {}) {
  return EmulatedDrive::create({.packing = packing, .fixed_blocks = 64}).value();
}

std::size_t zstd_size(const Bytes& block, int level = 1) {
  Bytes output(ZSTD_compressBound(block.size()));
  return std::min(kBlockSize,
                  ZSTD_compress(output.data(), output.size(), block.data(), block.size(), level));
}

std::uint64_t cost(const Packing& packing, const Bytes& data) {
  return BlockMeter::create(packing).value().cost(data);
}

TEST(EmulatedDrive, ReturnsWhatWasWrittenAndChargesWhatTheMeterSays) {
  for (const Codec codec : {Codec::zstd, Codec::deflate, Codec::none}) {
    const auto drive = make_drive({.codec = codec});
    for (const std::size_t fill : kFills) {
      const Bytes block = padded_block(fill);
      ASSERT_TRUE(write(*drive, 3, block));
      EXPECT_EQ(read(*drive, 3), block) << to_string(codec) << ' ' << fill;
      EXPECT_EQ(drive->stored_size(3), cost({.codec = codec}, block));
    }
  }
}

TEST(EmulatedDrive, CountsZstdsOwnSizes) {
  for (const int level : {1, 9}) {
    const auto drive = make_drive({.level = level});
    Bytes all;
    std::uint64_t physical = 0;
    for (const std::size_t fill : kFills) {
      const Bytes block = padded_block(fill);
      all.insert(all.end(), block.begin(), block.end());
      physical += zstd_size(block, level);
    }
    ASSERT_TRUE(write(*drive, 0, all));
    ASSERT_TRUE(write(*drive, 0, all));
    ASSERT_TRUE(drive->flush());
    EXPECT_EQ(read(*drive, 0, kFills.size()), all);
    const EmulatorCounters expected{.host_bytes_written = 2 * all.size(),
                                    .physical_bytes_written = 2 * physical,
                                    .host_bytes_read = all.size(),
                                    .physical_bytes_read = physical,
                                    .logical_space = all.size(),
                                    .physical_space = physical,
                                    .writes = 2,
                                    .reads = 1,
                                    .flushes = 1};
    EXPECT_EQ(drive->counters(), expected);
  }
}

TEST(BlockMeter, CountsZlibsOwnSizesWithoutItsWrapper) {
  constexpr std::size_t kHeaderAndChecksum = 6;
  for (const int level : {1, 6}) {
    const Bytes block = padded_block(128);
    std::vector<Bytef> output(2 * kBlockSize);
    uLongf size = output.size();
    ASSERT_EQ(compress2(output.data(), &size, reinterpret_cast<const Bytef*>(block.data()),
                        block.size(), level),
              Z_OK);
    EXPECT_EQ(cost({.codec = Codec::deflate, .level = level}, block), size - kHeaderAndChecksum);
  }
}

TEST(BlockMeter, AppliesMinimumThenRoundingThenOverhead) {
  const Packing packing{.min_stored_size = 100, .rounding = 96, .block_overhead = 8};
  EXPECT_EQ(cost(packing, padded_block(0)), 192 + 8);
  EXPECT_EQ(cost(packing, padded_block(200)), 288 + 8);
  EXPECT_EQ(cost(packing, padded_block(4096)), 4096 + 8);
  EXPECT_EQ(cost({}, padded_block(0)), zstd_size(padded_block(0)));
  EXPECT_EQ(cost({.codec = Codec::none}, padded_block(0)), 4096);
}

TEST(BlockMeter, PadsALastPartialBlock) {
  const Bytes block = padded_block(100);
  EXPECT_EQ(cost({}, Bytes(block.begin(), block.begin() + 100)), zstd_size(block));
  EXPECT_EQ(cost({}, {}), 0);
}

TEST(BlockMeter, RefusesBadOptionsByName) {
  const std::vector<std::pair<Packing, std::string>> cases{
      {{.level = 0}, "level"},
      {{.codec = Codec::deflate, .level = 10}, "level"},
      {{.min_stored_size = 4097}, "minimum stored size"},
      {{.rounding = 0}, "rounding"},
      {{.block_overhead = 4097}, "block overhead"}};
  for (const auto& [packing, name] : cases) {
    const Result<BlockMeter> meter = BlockMeter::create(packing);
    ASSERT_FALSE(meter);
    EXPECT_NE(meter.error().message().find(name), std::string::npos);
    EXPECT_FALSE(EmulatedDrive::create({.packing = packing}));
  }
  EXPECT_EQ(parse_codec("Deflate").value(), Codec::deflate);
  EXPECT_FALSE(parse_codec("lz4"));
}

TEST(EmulatedDrive, TrimAndShrinkGiveSpaceBack) {
  const auto drive = EmulatedDrive::create().value();
  ASSERT_TRUE(drive->resize(EmulatedDrive::kMaxBlocks));
  const std::uint64_t last = drive->block_count() - 1;
  ASSERT_TRUE(write(*drive, 0, filled(1, 3)));
  ASSERT_TRUE(write(*drive, last, filled(2)));
  EXPECT_EQ(read(*drive, last), filled(2));
  ASSERT_TRUE(trim(*drive, 2, last - 1));
  EXPECT_EQ(read(*drive, last), filled(0));
  ASSERT_TRUE(drive->resize(1));
  ASSERT_TRUE(drive->resize(2));
  EXPECT_EQ(read(*drive, 1), filled(0));
  EXPECT_EQ(drive->counters().logical_space, kBlockSize);
  EXPECT_EQ(drive->counters().physical_space, zstd_size(filled(1)));
}

TEST(EmulatedDrive, RefusesRequestsThatAreNotWholeBlocksOnTheDrive) {
  const auto drive = make_drive();
  Bytes block = filled(1);
  EXPECT_TRUE(fails_with(write(*drive, 63, filled(1, 2)), ErrorCode::invalid_argument));
  EXPECT_TRUE(fails_with(write(*drive, 0, Bytes(512)), ErrorCode::invalid_argument));
  EXPECT_TRUE(fails_with(try_read(*drive, UINT64_MAX, block), ErrorCode::invalid_argument));
  EXPECT_TRUE(fails_with(trim(*drive, 1, UINT64_MAX), ErrorCode::invalid_argument));
  EXPECT_TRUE(fails_with(drive->resize(65), ErrorCode::no_space));
  EXPECT_TRUE(drive->resize(1));
  EXPECT_EQ(drive->block_count(), 64);
  EXPECT_EQ(drive->counters(), EmulatorCounters());
}

TEST(EmulatedDrive, AnOverwriteCanRunOutOfPhysicalSpace) {
  const auto drive = EmulatedDrive::create({.fixed_blocks = 64, .physical_capacity = 6000}).value();
  ASSERT_TRUE(write(*drive, 0, filled(7, 64)));
  ASSERT_TRUE(write(*drive, 0, padded_block(4096)));
  EXPECT_TRUE(fails_with(write(*drive, 1, padded_block(4096)), ErrorCode::no_space));
  EXPECT_EQ(read(*drive, 1), filled(7));
  drive->set_physical_capacity(100);
  EXPECT_TRUE(write(*drive, 0, filled(0)));
  drive->set_physical_capacity(0);
  EXPECT_TRUE(write(*drive, 1, padded_block(4096)));
}

TEST(EmulatedDrive, ACloneGoesItsOwnWay) {
  const auto drive = make_drive();
  ASSERT_TRUE(write(*drive, 0, filled(1)));
  const auto copy = drive->clone();
  ASSERT_TRUE(write(*drive, 0, filled(2)));
  EXPECT_EQ(read(*copy, 0), filled(1));
  EXPECT_EQ(copy->counters().host_bytes_written, kBlockSize);
}

TEST(EmulatedDrive, ThreadsSeeWholeBlocksAndLoseNoCount) {
  constexpr std::uint64_t kThreads = 4;
  constexpr std::uint64_t kRounds = 300;
  const auto drive = make_drive();
  const auto work = [&](int value) {
    for (std::uint64_t round = 0; round < kRounds; ++round) {
      EXPECT_TRUE(write(*drive, round % 2, filled(value)));
      const Bytes seen = read(*drive, round % 2);
      EXPECT_EQ(seen, filled(std::to_integer<int>(seen[0])));
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (std::uint64_t i = 1; i <= kThreads; ++i) threads.emplace_back(work, static_cast<int>(i));
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(drive->counters().physical_bytes_written, kThreads * kRounds * zstd_size(filled(1)));
  EXPECT_EQ(drive->counters().physical_space, 2 * zstd_size(filled(1)));
}

TEST(MountCounters, AnOrdinaryDirectoryHasNone) {
  EXPECT_TRUE(fails_with(read_mount_counters(testing::TempDir()).status(), ErrorCode::not_found));
}

TEST(EmulatedDrive, ServesADestructorThatRunsAsItsThreadEnds) {
  struct LastWrite {
    ~LastWrite() { EXPECT_TRUE(write(*drive, 1, padded_block(200))); }
    Device* drive;
  };
  const auto drive = *EmulatedDrive::create({.fixed_blocks = 2});
  std::thread([&] {
    // Made before the thread's first compression, so destroyed after what that makes.
    thread_local const LastWrite last{drive.get()};
    EXPECT_TRUE(write(*drive, 0, padded_block(100)));
  }).join();
  EXPECT_EQ(read(*drive, 1), padded_block(200));
}

}  // namespace
}  // namespace deltaleaf::emulator_test

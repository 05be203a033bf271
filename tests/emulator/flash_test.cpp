#include <cmath>
#include <map>

#include "blocks.h"
#include "deltaleaf/emulator.h"
#include "deltaleaf/emulator_faults.h"

namespace deltaleaf::emulator_test {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::array<std::uint32_t, 1> kWholeBlock{kBlockSize};

/// The WA of greedy collection with large units: a victim's live share x has (x - 1) / ln x = full.
double greedy_model(double full) {
  double live = 0;
  for (int step = 0; step < 1000; ++step) live = std::exp((live - 1) / full);
  return 1 / (1 - live);
}

/// Flash bytes for each byte written, over two passes that follow four of warm-up.
template <class Pick>
double steady_wa(FlashMeter& flash, std::uint64_t blocks, Pick pick) {
  const std::vector<std::uint32_t> all(blocks, kBlockSize);
  EXPECT_TRUE(flash.write(0, all));
  const auto overwrite = [&](std::uint64_t count) {
    const std::uint64_t before = flash.bytes_written();
    for (std::uint64_t i = 0; i < count; ++i)
      EXPECT_TRUE(flash.write(pick() % blocks, kWholeBlock));
    return static_cast<double>(flash.bytes_written() - before) /
           static_cast<double>(count * kBlockSize);
  };
  overwrite(4 * blocks);
  return overwrite(2 * blocks);
}

class FlashAtPercentFull : public testing::TestWithParam<std::uint64_t> {
 protected:
  static constexpr std::uint64_t kSize = 512 * kMiB;
  FlashMeter flash_ = *FlashMeter::create({.size = kSize});
  std::uint64_t blocks_ = kSize / kBlockSize * GetParam() / 100;
};

TEST_P(FlashAtPercentFull, UniformOverwritesFollowTheGreedyModel) {
  const double expected = greedy_model(static_cast<double>(GetParam()) / 100);
  const double measured = steady_wa(flash_, blocks_, std::mt19937_64(GetParam()));
  RecordProperty("wa", std::to_string(measured));
  EXPECT_NEAR(measured, expected, 0.05 * expected);
}

TEST_P(FlashAtPercentFull, SequentialOverwritesCopyNothing) {
  EXPECT_EQ(steady_wa(flash_, blocks_, [next = std::uint64_t{0}]() mutable { return next++; }), 1);
  const std::uint64_t unit = flash_.options().erase_unit;
  EXPECT_NEAR(static_cast<double>(flash_.erases()),
              static_cast<double>(flash_.bytes_written() - kSize) / static_cast<double>(unit), 2);
}

INSTANTIATE_TEST_SUITE_P(, FlashAtPercentFull, testing::Values(70, 80, 90));

TEST(Flash, KeepsItsSpaceRightAndGoesOnWhenFullOfBlocksOfAnySize) {
  FlashMeter flash = *FlashMeter::create({.size = 128 << 10, .spare_percent = 0});
  std::map<std::uint64_t, std::uint32_t> held;
  std::uint64_t space = 0;
  std::uint64_t refused = 0;
  std::mt19937_64 random(1);
  for (int step = 0; step < 50'000; ++step) {
    const std::uint64_t block = random() % 48 * 1'000'003;
    const std::array cost{static_cast<std::uint32_t>(1 + random() % (2 * kBlockSize))};
    if (step % 8 == 0) {
      flash.trim({block, 1});
      space -= std::exchange(held[block], 0);
    } else if (space - held[block] + cost[0] <= flash.capacity()) {
      ASSERT_TRUE(flash.write(block, cost));
      space = space + cost[0] - std::exchange(held[block], cost[0]);
    } else {
      ASSERT_TRUE(fails_with(flash.write(block, cost), ErrorCode::no_space));
      ++refused;
    }
    ASSERT_EQ(flash.space(), space);
  }
  EXPECT_GT(refused, 1000U);
  flash.trim({0, UINT64_MAX});
  EXPECT_EQ(flash.space(), 0U);
}

TEST(Flash, ATrimOfAPartOfAMappingUnitFreesNothing) {
  FlashMeter flash = *FlashMeter::create({.size = 16 * kMiB, .mapping_unit = 4 * kBlockSize});
  ASSERT_TRUE(flash.write(0, std::vector<std::uint32_t>(14, 100)));
  flash.trim({1, 2});
  EXPECT_EQ(flash.space(), 1400U);
  flash.trim({2, 8});
  EXPECT_EQ(flash.space(), 1000U);
  flash.trim({12, 2});
  EXPECT_EQ(flash.space(), 800U);
}

TEST(Flash, RefusesAnOptionOutOfRangeByName) {
  const std::vector<std::pair<FlashOptions, std::string>> cases{
      {{.size = kBlockSize}, "size"},
      {{.size = UINT64_MAX}, "size"},
      {{.size = kMiB, .spare_percent = 100}, "spare"},
      {{.size = kMiB, .erase_unit = kMiB / 4}, "erase unit"},
      {{.size = kMiB, .erase_unit = kBlockSize}, "erase unit"},
      {{.size = kMiB, .mapping_unit = 3 * kBlockSize}, "mapping unit"},
      {{.size = kMiB, .mapping_unit = 0}, "mapping unit"}};
  for (const auto& [flash, name] : cases) {
    const auto drive = EmulatedDrive::create({.flash = flash});
    ASSERT_FALSE(drive) << name;
    EXPECT_TRUE(drive.error().message().starts_with("the flash's " + name)) << name;
  }
  EXPECT_FALSE(FaultyDrive::create(1, {.flash = {.size = kMiB}}));
}

std::shared_ptr<EmulatedDrive> drive_on(const FlashOptions& flash) {
  return *EmulatedDrive::create({.fixed_blocks = 4096, .flash = flash});
}

TEST(DriveOnFlash, HoldsMoreOfDataThatCompressesAndSaysWhenItIsFull) {
  const auto drive = drive_on({.size = kMiB, .spare_percent = 25});
  for (std::uint64_t block = 0; block < 600; ++block) {
    ASSERT_TRUE(write(*drive, block, padded_block(1000)));
  }
  const Bytes noise = padded_block(kBlockSize);
  std::uint64_t block = 0;
  while (write(*drive, block, noise)) ++block;
  EXPECT_TRUE(fails_with(write(*drive, block, noise), ErrorCode::no_space));
  EXPECT_EQ(read(*drive, block), padded_block(1000));
  EXPECT_NEAR(static_cast<double>(drive->counters().physical_space), 0.75 * kMiB, kBlockSize);
  ASSERT_TRUE(trim(*drive, 0));
  EXPECT_TRUE(write(*drive, block, noise));
}

TEST(DriveOnFlash, CopiesLessOnceDeadBlocksAreTrimmed) {
  const auto drive = drive_on({.size = 2 * kMiB});
  const Bytes noise = padded_block(kBlockSize);
  for (std::uint64_t block = 0; block < 460; ++block) ASSERT_TRUE(write(*drive, block, noise));
  const auto trimmed = drive->clone();
  for (std::uint64_t block = 1; block < 460; block += 2) ASSERT_TRUE(trim(*trimmed, block));
  std::mt19937_64 random(1);
  for (int step = 0; step < 3000; ++step) {
    const std::uint64_t block = random() % 230 * 2;
    ASSERT_TRUE(write(*drive, block, noise) && write(*trimmed, block, noise));
  }
  EXPECT_EQ(drive->counters().physical_bytes_written, trimmed->counters().physical_bytes_written);
  EXPECT_GT(drive->counters().flash_bytes_written, trimmed->counters().flash_bytes_written * 3 / 2);
  EXPECT_GT(drive->counters().flash_erases, trimmed->counters().flash_erases);
}

TEST(DriveOnFlash, AWriteToAPartOfAMappingUnitRewritesTheRest) {
  const auto drive = drive_on({.size = 16 * kMiB, .mapping_unit = 4 * kBlockSize});
  ASSERT_TRUE(write(*drive, 0, filled(1, 12)));
  const std::uint64_t cost = drive->stored_size(0);
  EXPECT_EQ(drive->counters().flash_bytes_written, 12 * cost);
  ASSERT_TRUE(write(*drive, 3, filled(1, 2)));
  EXPECT_EQ(drive->counters().physical_bytes_written, 14 * cost);
  EXPECT_EQ(drive->counters().flash_bytes_written, 20 * cost);
}

TEST(DriveOnFlash, ThePolarCsdPresetPacksToSixteenBytesAndAnEntry) {
  const auto drive = *EmulatedDrive::create(*drive_preset("polarcsd"));
  const std::uint64_t last = drive->block_count() - 1;
  ASSERT_TRUE(write(*drive, last, padded_block(1000)));
  EXPECT_EQ(drive->stored_size(last) % 16, 7U);
  EXPECT_EQ(drive->counters().flash_bytes_written, drive->stored_size(last));
  EXPECT_FALSE(drive_preset("polar"));
}

}  // namespace
}  // namespace deltaleaf::emulator_test

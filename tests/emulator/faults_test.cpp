#include <algorithm>
#include <set>

#include "deltaleaf/emulator_faults.h"
#include "emulator/blocks.h"

namespace deltaleaf::emulator_test {
namespace {

constexpr std::uint64_t kSeeds = 200;
using Values = std::set<int>;

/// Four durable blocks, every byte of them 1.
std::shared_ptr<FaultyDrive> make_faulty_drive(std::uint64_t seed = 1) {
  auto drive = FaultyDrive::create(seed).value();
  EXPECT_TRUE(drive->resize(4));
  EXPECT_TRUE(write(*drive, 0, filled(1, 4)));
  EXPECT_TRUE(drive->flush());
  return drive;
}

/// The values that the block's sectors hold. Each sector must be of one value.
Values sector_values(Device& device, std::uint64_t block) {
  const Bytes data = read(device, block);
  Values values;
  for (auto sector = data.begin(); sector != data.end(); sector += kSectorSize) {
    EXPECT_EQ(std::count(sector, sector + kSectorSize, *sector), kSectorSize);
    values.insert(std::to_integer<int>(*sector));
  }
  return values;
}

std::shared_ptr<FaultyDrive> crashed(const FaultyDrive& drive, std::uint64_t seed,
                                     Survival survival = Survival::random) {
  auto image = drive.clone(seed);
  image->restore_power(survival);
  return image;
}

TEST(FaultyDrive, PowerLossKeepsDropsTearsAndReordersOnlyWhatIsUnflushed) {
  const auto drive = make_faulty_drive();
  ASSERT_TRUE(write(*drive, 0, filled(2)));
  ASSERT_TRUE(write(*drive, 0, filled(3)));
  ASSERT_TRUE(write(*drive, 1, filled(4)));
  std::set<Values> outcomes;
  bool later_without_earlier = false;
  for (std::uint64_t seed = 0; seed < 2 * kSeeds; ++seed) {
    const auto image = crashed(*drive, seed);
    const Values first = sector_values(*image, 0);
    outcomes.insert(first);
    later_without_earlier |= first == Values{1} && sector_values(*image, 1) == Values{4};
    EXPECT_EQ(read(*image, 2), filled(1));
    EXPECT_EQ(read(*image, 0, 4), read(*crashed(*drive, seed), 0, 4));
    EXPECT_EQ(read(*image, 0, 4), read(*crashed(*image, seed + 1), 0, 4));
  }
  EXPECT_TRUE(later_without_earlier);
  EXPECT_EQ(outcomes, (std::set<Values>{{1}, {2}, {3}, {1, 2}, {1, 3}, {2, 3}, {1, 2, 3}}));
  EXPECT_EQ(read(*crashed(*drive, 0, Survival::keep_all), 0), filled(3));
  EXPECT_EQ(read(*crashed(*drive, 0, Survival::drop_all), 0, 4), filled(1, 4));
}

TEST(FaultyDrive, UnflushedTrimsAndResizesMayOrMayNotSurvive) {
  const auto drive = make_faulty_drive();
  ASSERT_TRUE(trim(*drive, 0));
  ASSERT_TRUE(drive->resize(2));
  ASSERT_TRUE(drive->resize(8));
  ASSERT_TRUE(write(*drive, 7, filled(5)));
  std::set<std::uint64_t> sizes;
  std::set<Values> trimmed;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const auto image = crashed(*drive, seed);
    sizes.insert(image->block_count());
    trimmed.insert(sector_values(*image, 0));
    EXPECT_LE(image->counters().logical_space, image->block_count() * kBlockSize);
  }
  EXPECT_EQ(sizes, (std::set<std::uint64_t>{2, 4, 8}));
  EXPECT_EQ(trimmed, (std::set<Values>{{0}, {1}, {0, 1}}));
  EXPECT_EQ(read(*crashed(*drive, 0, Survival::drop_all), 0, 4), filled(1, 4));
}

TEST(FaultyDrive, AllIoFailsFromTheCutUntilPowerReturns) {
  const auto drive = make_faulty_drive();
  drive->cut_power_at(4);
  ASSERT_TRUE(write(*drive, 0, filled(2)));
  ASSERT_TRUE(drive->flush());
  ASSERT_TRUE(write(*drive, 0, filled(3)));
  Bytes block = filled(9);
  for (const Status& status : {drive->flush(), write(*drive, 1, block), try_read(*drive, 0, block),
                               trim(*drive, 0), drive->resize(9), drive->flush()}) {
    EXPECT_TRUE(fails_with(status, ErrorCode::io));
  }
  EXPECT_FALSE(drive->powered());
  EXPECT_EQ(read(*crashed(*drive, 0, Survival::keep_all), 1), filled(1));
  drive->restore_power(Survival::drop_all);
  EXPECT_EQ(read(*drive, 0), filled(2));
  EXPECT_EQ(drive->faults_fired(), 1);
}

TEST(FaultyDrive, ACutInABatchCanSpareAnyOfItsWrites) {
  std::set<Values> last_write;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto drive = make_faulty_drive(seed);
    const Bytes data = filled(2);
    drive->cut_power_at(1);
    EXPECT_FALSE(drive->write(std::array{WriteRequest{0, data}, WriteRequest{1, data}}));
    drive->restore_power(Survival::keep_all);
    EXPECT_NE(read(*drive, 0), read(*drive, 1));
    last_write.insert(sector_values(*drive, 1));
  }
  EXPECT_EQ(last_write, (std::set<Values>{{1}, {2}}));
}

TEST(FaultyDrive, FailsTheNthReadAndThoseAfterIt) {
  const auto drive = make_faulty_drive();
  drive->fail_read(2, 2);
  Bytes block = filled(0);
  for (const bool succeeds : {true, false, false, true}) {
    EXPECT_EQ(try_read(*drive, 0, block).ok(), succeeds);
    EXPECT_EQ(block == filled(1), succeeds);
  }
  drive->fail_read(1, FaultyDrive::kForever);
  drive->clear_faults();
  EXPECT_TRUE(try_read(*drive, 0, block));
}

TEST(FaultyDrive, AFailedWriteLandsInNoneSomeOrAllOfItsSectors) {
  std::set<Values> outcomes;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const auto drive = make_faulty_drive(seed);
    drive->fail_write(1, 1, ErrorCode::no_space);
    EXPECT_TRUE(fails_with(write(*drive, 0, filled(2)), ErrorCode::no_space));
    outcomes.insert(sector_values(*drive, 0));
    EXPECT_TRUE(write(*drive, 0, filled(2)));
  }
  EXPECT_EQ(outcomes, (std::set<Values>{{1}, {2}, {1, 2}}));
}

TEST(FaultyDrive, ASecondFlushDoesNotMendAFailedOne) {
  for (const Survival survival : {Survival::drop_all, Survival::keep_all}) {
    const auto drive = make_faulty_drive();
    drive->fail_flush(1, survival);
    ASSERT_TRUE(write(*drive, 0, filled(2)));
    EXPECT_TRUE(fails_with(drive->flush(), ErrorCode::io));
    EXPECT_EQ(read(*crashed(*drive, 0, Survival::drop_all), 0), filled(1));
    EXPECT_TRUE(drive->flush());
    EXPECT_EQ(read(*drive, 0), filled(survival == Survival::keep_all ? 2 : 1));
  }
}

TEST(FaultyDrive, LostAndMisdirectedWritesReportSuccess) {
  const auto drive = make_faulty_drive();
  drive->lose_write(1);
  drive->misdirect_write(2, 3);
  ASSERT_TRUE(write(*drive, 0, filled(2)));
  ASSERT_TRUE(write(*drive, 0, filled(3)));
  EXPECT_EQ(read(*drive, 0, 3), filled(1, 3));
  EXPECT_EQ(read(*drive, 3), filled(3));
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto other = make_faulty_drive(seed);
    other->misdirect_write(1);
    ASSERT_TRUE(write(*other, 1, filled(2)));
    EXPECT_EQ(read(*other, 1), filled(1));
    EXPECT_EQ(std::ranges::count(read(*other, 0, 4), std::byte{2}), kBlockSize);
  }
}

TEST(FaultyDrive, AFlippedBitOutlastsAPowerLoss) {
  const auto drive = make_faulty_drive();
  ASSERT_TRUE(write(*drive, 2, filled(0)));
  ASSERT_TRUE(drive->flip_bit(2, (8 * 100) + 4));
  drive->restore_power(Survival::drop_all);
  Bytes expected = filled(1);
  expected[100] = std::byte{0x11};
  EXPECT_EQ(read(*drive, 2), expected);
  EXPECT_FALSE(drive->flip_bit(4, 0));
  EXPECT_FALSE(drive->flip_bit(0, 32768));

  ASSERT_TRUE(trim(*drive, 1, 3));
  EXPECT_EQ(drive->flip_random_bit().value(), 0);
  EXPECT_EQ(std::ranges::count(read(*drive, 0), std::byte{1}), kBlockSize - 1);
}

TEST(FaultyDrive, TrimmedGarbageTakesNoSpaceAndHoldsStill) {
  const auto drive = make_faulty_drive();
  drive->set_garbage_after_trim(true);
  ASSERT_TRUE(trim(*drive, 0, 4));
  const Bytes garbage = read(*drive, 0);
  EXPECT_GT(std::set(garbage.begin(), garbage.end()).size(), 200);
  EXPECT_EQ(read(*drive, 0), garbage);
  EXPECT_EQ(drive->counters().physical_space, 0);
}

TEST(FaultyDrive, RunsOutOfSpaceUntilTheCapacityGrows) {
  const auto drive = make_faulty_drive();
  drive->set_physical_capacity(1000);
  EXPECT_TRUE(fails_with(write(*drive, 0, padded_block(2000)), ErrorCode::no_space));
  drive->set_physical_capacity(3000);
  EXPECT_TRUE(write(*drive, 0, padded_block(2000)));
}

TEST(FaultyDrive, TheObserverSeesEachRequestAndMayClone) {
  const auto drive = make_faulty_drive();
  std::vector<std::tuple<IoKind, std::uint64_t, std::size_t, bool>> seen;
  std::shared_ptr<FaultyDrive> after_write;
  drive->set_observer([&](const IoEvent& event) {
    seen.emplace_back(event.kind, event.block, event.data.size(), event.failed);
    if (event.kind == IoKind::write) after_write = drive->clone(1);
  });
  drive->fail_flush(1);
  ASSERT_TRUE(write(*drive, 2, filled(2, 2)));
  ASSERT_TRUE(trim(*drive, 3));
  ASSERT_FALSE(drive->flush());
  EXPECT_EQ(seen, (decltype(seen){{IoKind::write, 2, 8192, false},
                                  {IoKind::trim, 3, 0, false},
                                  {IoKind::flush, 0, 0, true}}));
  EXPECT_EQ(read(*after_write, 3), filled(2));
  EXPECT_EQ(drive->io_counts().flushes, 2);
}

}  // namespace
}  // namespace deltaleaf::emulator_test

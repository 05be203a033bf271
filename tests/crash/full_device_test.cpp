// With default options, a full device can always be emptied.
#include "support/store_fixture.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

enum class Bound : std::uint8_t { fixed_size, physical_capacity };
enum class Keys : std::uint8_t { random, ascending };
enum class Removal : std::uint8_t { range, tree, single_keys };

constexpr std::array kRemovals{Removal::range, Removal::tree, Removal::single_keys};
constexpr std::size_t kFillerSize = 300;

class FullDevice : public testing::TestWithParam<std::tuple<Bound, Keys, Compression>> {
 protected:
  static constexpr std::uint64_t kFixedSize = 48 * kMiB;
  static constexpr std::uint64_t kCapacity = 32 * kMiB;

  static EmulatorOptions drive_options() {
    if (std::get<Bound>(GetParam()) == Bound::physical_capacity) {
      return {.physical_capacity = kCapacity};
    }
    const bool is_packed = std::get<Compression>(GetParam()) != Compression::none;
    return {.packing = {.codec = Codec::none},
            .fixed_blocks = kFixedSize / (is_packed ? 3 : 1) / kBlockSize};
  }

  static std::string key(std::uint64_t number) {
    const bool ascending = std::get<Keys>(GetParam()) == Keys::ascending;
    return numbered_key(ascending ? number : number * 0x9e3779b97f4a7c15);
  }

  void fill_up() {
    const Tree tree = must(db_.create_tree("data"));
    for (accepted_ = durable_ = 0;; ++accepted_) {
      const bool sync = accepted_ % 1000 == 0;
      const Status status =
          db_.put(tree, key(accepted_), stamped_value(accepted_, kFillerSize), {.sync = sync});
      if (!status) {
        must_fail(status, ErrorCode::no_space);
        break;
      }
      if (sync) durable_ = accepted_ + 1;
      require(accepted_ < 1'000'000, "the drive fills up");
    }
    EXPECT_GT(accepted_ * kFillerSize, 4 * kMiB) << "the store gave up on a nearly empty drive";
  }

  void require_durable_puts() const {
    const Tree tree = must(db_.open_tree("data"));
    for (std::uint64_t back = 1; back <= durable_; back += 97) {
      const std::uint64_t number = durable_ - back;
      require(must(db_.get(tree, key(number))) == stamped_value(number, kFillerSize),
              "a full store keeps its durable puts");
    }
  }

  void empty_and_resume(Removal removal) {
    SCOPED_TRACE("removal " + std::to_string(static_cast<int>(removal)));
    Tree tree = must(db_.open_tree("data"));
    if (removal == Removal::range) must(db_.remove_range(tree, {}));
    if (removal == Removal::tree) must(db_.drop_tree("data"));
    // The put that failed may be in doubt. A synced remove takes a block of the WAL for itself.
    for (std::uint64_t i = 0; removal == Removal::single_keys && i <= accepted_; ++i) {
      must(db_.remove(tree, key(i), {.sync = i < 400}));
    }
    EXPECT_TRUE(read_records(db_.cursor({.tree = tree})).empty());
    tree = must(db_.create_tree("data"));
    for (std::uint64_t i = 0; i < 8000; ++i) {
      must(db_.put(tree, key(i), stamped_value(i, kFillerSize), kUnsynced));
    }
    must(db_.checkpoint());
    EXPECT_EQ(read_records(db_.cursor({.tree = tree})).size(), 8000);
    must(db_.verify());
  }

  /// Empties a copy of `full` in each way, under a much smaller budget than it was filled with.
  void empty_copies_of(const FaultyDrive& full) {
    for (const Removal removal : kRemovals) {
      const auto copy = full.clone(1);
      const auto device = std::make_shared<WatchedDevice>(copy);
      const auto most = std::make_shared<std::atomic<std::uint64_t>>(
          copy->counters().host_bytes_written + kCapacity);
      // An open that writes on and on ends here.
      device->before_change = [copy, most]() -> Status {
        if (copy->counters().host_bytes_written <= *most) return {};
        return Error(ErrorCode::io, "opening wrote more than the drive holds");
      };
      db_ = must(Db::open(device, {.memory_budget = 2 * kMiB}));
      *most = UINT64_MAX;
      require_durable_puts();
      empty_and_resume(removal);
      must(db_.close());
    }
  }

  std::shared_ptr<FaultyDrive> drive_ = must(FaultyDrive::create(1, drive_options()));
  Db db_ = must(Db::open(drive_, {.compression = std::get<Compression>(GetParam())}));
  std::uint64_t accepted_ = 0;
  std::uint64_t durable_ = 0;
};

TEST_P(FullDevice, IsEmptiedInEachWayAndPutsResume) {
  for (const Removal removal : kRemovals) {
    fill_up();
    require_durable_puts();
    empty_and_resume(removal);
  }
  must(db_.close());
}

TEST_P(FullDevice, IsEmptiedAfterAReopenWithASmallBudget) {
  fill_up();
  if (const Status closed = db_.close(); closed) {
    durable_ = accepted_;
  } else {
    must_fail(closed, ErrorCode::no_space);
  }
  empty_copies_of(*drive_);
}

TEST_P(FullDevice, IsEmptiedAfterACrashWithASmallBudget) {
  fill_up();
  empty_copies_of(*crashed_copy(*drive_, Survival::keep_all));
}

// Here the pending puts need more flash in their leaves than in the WAL, so they can never be
// stored.
TEST(FullFlashThatDoesNotCompress, SyncedRemovesLeaveRoomForARangeRemoval) {
  const auto drive = must(
      FaultyDrive::create(1, {.packing = {.codec = Codec::none}, .physical_capacity = 32 * kMiB}));
  Db db = must(Db::open(drive));
  const auto key = [](std::uint64_t number) { return numbered_key(number * 0x9e3779b97f4a7c15); };
  Status status;
  for (std::uint64_t i = 0; status; ++i) {
    status = db.put(key(i), stamped_value(i, kFillerSize), {.sync = i % 1000 == 0});
  }
  must_fail(status, ErrorCode::no_space);
  for (std::uint64_t i = 0; i < 2000; ++i) {
    if (status = db.remove(key(i)); !status) must_fail(status, ErrorCode::no_space);
  }
  must(db.remove_range({}));
  must(db.put("key", "value"));
  EXPECT_EQ(read_records(db.cursor()).size(), 1);
  must(db.verify());
}

TEST(FullFlashAfterACrash, TheFirstCommitFindsThatTheReserveIsGone) {
  for (const auto& [wal, is_recorded] :
       {std::pair(true, true), {true, false}, {false, true}, {false, false}}) {
    const auto drive = must(FaultyDrive::create(1, {}));
    Db db = must(Db::open(drive, {.wal = wal, .flush_threads = 0}));
    for (std::uint64_t i = 0; i < 1000; ++i) {
      must(db.put(numbered_key(i), stamped_value(i, kFillerSize), kUnsynced));
    }
    must(db.checkpoint());
    drive->fail_write(1, FaultyDrive::kForever, ErrorCode::no_space);
    must(db.put("key", "value", kUnsynced));
    must_fail(db.checkpoint(), ErrorCode::no_space);
    drive->clear_faults();
    if (is_recorded) must(db.checkpoint());
    ASSERT_EQ(db.stats().space.reserve, 0);

    const auto copy = crashed_copy(*drive, Survival::keep_all);
    Db reopened = must(Db::open(copy, {.wal = wal}));
    must(reopened.remove(numbered_key(1), kUnsynced));
    EXPECT_GT(copy->counters().physical_space, drive->counters().physical_space + 256 * kKiB);
  }
}

// Keys that are spread this evenly make all leaves fill up, split and lose a quarter together.
void fill_and_remove_each(std::uint64_t device_blocks) {
  SCOPED_TRACE(device_blocks);
  const auto drive = must(
      FaultyDrive::create(1, {.packing = {.codec = Codec::none}, .fixed_blocks = device_blocks}));
  Db db = must(Db::open(drive, {.flush_threads = 0}));
  const auto key = [](std::uint64_t number) { return numbered_key(number * 0x9e3779b97f4a7c15); };
  std::uint64_t tried = 0;
  Status status;
  for (; status; ++tried) {
    status = db.put(key(tried), stamped_value(tried, kFillerSize), {.sync = tried % 1000 == 0});
  }
  must_fail(status, ErrorCode::no_space);
  db = must(Db::open(crashed_copy(*drive, Survival::keep_all),
                     {.memory_budget = 2 * kMiB, .flush_threads = 0}));
  constexpr std::uint64_t kSynced = 400;
  for (std::uint64_t i = 0; i < kSynced; ++i) must(db.remove(key(i)));
  EXPECT_LT(db.stats().space.wal, kSynced * kBlockSize) << "the WAL took the room for flushes";
  for (std::uint64_t i = kSynced; i < tried; ++i) must(db.remove(key(i), kUnsynced));
  EXPECT_TRUE(read_records(db.cursor()).empty());
  must(db.put("key", "value"));
  must(db.verify());
}

TEST(FullDeviceOfFixedSize, IsEmptiedKeyByKeyWhereAllLeavesChangeTogether) {
  for (const std::uint64_t blocks : {6000, 6280, 6630, 12650}) fill_and_remove_each(blocks);
}

std::string name_of_case(const testing::TestParamInfo<FullDevice::ParamType>& test) {
  const auto [bound, keys, layout] = test.param;
  return std::string(bound == Bound::fixed_size ? "fixed_size" : "physical_capacity") +
         (keys == Keys::random ? "_random" : "_ascending") +
         (layout == Compression::none ? "" : "_packed");
}

INSTANTIATE_TEST_SUITE_P(Crash, FullDevice,
                         testing::Combine(testing::Values(Bound::fixed_size,
                                                          Bound::physical_capacity),
                                          testing::Values(Keys::random, Keys::ascending),
                                          testing::Values(Compression::none)),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(Packed, FullDevice,
                         testing::Values(std::tuple(Bound::fixed_size, Keys::random,
                                                    Compression::zstd)),
                         name_of_case);

}  // namespace
}  // namespace deltaleaf::test

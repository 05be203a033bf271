#include "support/store_fixture.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

/// Runs `work`, which may fail only with a corruption error. Returns whether it did.
bool finds_corruption(const std::function<void()>& work) {
  try {
    work();
  } catch (const CallFailed& failure) {
    if (failure.code() != ErrorCode::corruption) throw;
    return true;
  }
  return false;
}

/// A closed store with inner nodes, pages, log blocks, large values, a named tree and free space.
class Damage : public StoreTest, public testing::WithParamInterface<Compression> {
 protected:
  void SetUp() override {
    options_.page_size = 4 * kKiB;
    options_.log_blocks = 2;
    options_.compression = GetParam();
    recreate();
    const Tree tree = must(db_.create_tree("tree"));
    for (std::uint64_t i = 0; i < 300; ++i) {
      const std::string key = shaped_key(i % 3 == 0 ? KeyShape::deep : KeyShape::small, i % 200);
      const std::string value = half_empty_value(i, i % 100 == 0 ? 6000 : 120);
      must(db_.put(i % 5 == 0 ? tree : Tree{}, key, value));
      model_.trees[i % 5 == 0 ? "tree" : ""][key] = value;
      if (i % 50 == 0) must(db_.checkpoint());
    }
    must(db_.close());
  }

  /// Requires the right contents or a corruption error, also after writing to every leaf, and that
  /// verify finds whatever reading does. Returns whether there was an error.
  bool check(const std::shared_ptr<FaultyDrive>& drive) const {
    return finds_corruption([&] {
      Db db = must(Db::open(drive, options_));
      const bool unreadable = finds_corruption([&] { require_contents(db.snapshot(), model_); });
      const Status verdict = db.verify();
      require(!unreadable || !verdict, "verify finds the damage that a scan finds");
      const bool refused = write_to_every_leaf(db);
      require(!refused || !verdict, "only a store that fails verify refuses a write or a read");
      must(verdict);
    });
  }

  /// Goes on after each failure, and returns whether there was one.
  bool write_to_every_leaf(Db& db) const {
    bool failed = false;
    Records expected = model_.trees.at("");
    for (const auto& [key, value] : model_.trees.at("")) {
      const std::string neighbour = key.substr(0, key.size() - 1);
      failed |= finds_corruption([&] {
        must(db.put(neighbour, "new", kUnsynced));
        expected[neighbour] = "new";
      });
    }
    const Status checkpointed = db.checkpoint();
    require(
        checkpointed.ok(),
        checkpointed ? "" : "damage stops no checkpoint, but: " + checkpointed.error().message());
    // A flush must not seal damaged bytes under a fresh checksum (I4).
    for (const auto& record : expected) {
      const std::string& key = record.first;
      failed |= finds_corruption([&] { require_value(key, must(db.get(key)), expected); });
    }
    failed |= finds_corruption(
        [&] { require(read_records(db.cursor()) == expected, "a scan shows the new values"); });
    return failed;
  }

  Model model_;
};

TEST_P(Damage, AFlippedBitInAnyBlockGivesTheRightValueOrAnError) {
  int found = 0;
  for (std::uint64_t block = 0; block < drive_->block_count(); ++block) {
    const std::size_t last = read_blocks(*drive_, block).find_last_not_of('\0');
    if (last == std::string::npos) continue;
    for (const std::size_t byte :
         {random_.below(16), random_.below(last + 1), last, random_.below(kBlockSize)}) {
      SCOPED_TRACE("block " + std::to_string(block) + ", byte " + std::to_string(byte));
      const auto copy = drive_->clone(1);
      must(copy->flip_bit(block, static_cast<std::uint32_t>(byte * 8 + random_.below(8))));
      found += check(copy) ? 1 : 0;
    }
  }
  EXPECT_GT(found, 50);
}

TEST_P(Damage, AFileCutShortAtAnyBlockGivesTheRightValueOrAnError) {
  int found = 0;
  for (std::uint64_t blocks = 1; blocks < drive_->block_count(); ++blocks) {
    SCOPED_TRACE(std::to_string(blocks) + " blocks");
    const auto copy = drive_->clone(1);
    must(copy->resize(blocks));
    found += check(copy) ? 1 : 0;
  }
  EXPECT_GT(found, 50);
}

TEST_P(Damage, ARealFileCutInsideABlockIsCorruptAndNotEmpty) {
  const TempDir dir;
  const std::string bytes = read_blocks(*drive_, 0, drive_->block_count());
  for (const std::size_t size : {40, 511, 4097, 300'001}) {
    write_file(dir / "store", bytes.substr(0, size));
    EXPECT_TRUE(finds_corruption([&] {
      require_contents(must(Db::open(dir / "store", options_)).snapshot(), model_);
    })) << size;
  }
}

TEST_P(Damage, VerifyNamesTheDamagedBlock) {
  reopen();
  const ExtentReport extent = must(db_.inspect(Tree{}, shaped_key(KeyShape::small, 101)));
  require_contents(db_.snapshot(), model_);
  must(drive_->flip_bit(extent.page.block, 100));
  must_fail(db_.verify(), ErrorCode::corruption, std::to_string(extent.page.block));
  VerifyReport report;
  EXPECT_FALSE(db_.verify(report));
  EXPECT_EQ(report.damage.size(), 1);
}

TEST_P(Damage, EitherSuperblockMayRotAndIsMended) {
  for (const std::uint64_t block : {0, 64, 0}) {
    reopen();
    must(db_.checkpoint());
    const std::string key = random_.bytes(8);
    must(db_.put(key, model_.trees[""][key] = "synced"));
    write_blocks(*drive_, block, random_.bytes(kBlockSize));
    crash();
    require_intact(model_);
  }
}

TEST_P(Damage, EveryByteOfOneSuperblockMayFlip) {
  for (std::uint32_t byte = 0; byte < kSectorSize; ++byte) {
    const auto copy = drive_->clone(1);
    must(copy->flip_bit(byte % 2 * std::uint64_t{64}, byte / 2 * 8 + byte % 8));
    require_contents(must(Db::open(copy, options_)).snapshot(), model_);
  }
}

TEST_P(Damage, WithBothSuperblocksDamagedNothingIsOverwritten) {
  for (const std::uint64_t block : {0, 64}) must(drive_->flip_bit(block, 40 * 8));
  const std::uint64_t writes = drive_->io_counts().writes;
  options_.erase_device = true;
  must_fail(Db::open(drive_, options_), ErrorCode::corruption);
  EXPECT_EQ(drive_->io_counts().writes, writes);
}

/// Runs a small workload in which the drive lies about one write.
class SilentFault : public testing::TestWithParam<Compression> {
 protected:
  using Arm = std::function<void(FaultyDrive&, std::uint64_t nth)>;

  static int errors_with_each_write_in_turn(const Arm& arm) {
    int errors = 0;
    for (std::uint64_t nth = 1;; ++nth) {
      SCOPED_TRACE("write " + std::to_string(nth));
      const auto drive = new_faulty_drive(nth);
      errors += finds_corruption([&] { run(drive, [&] { arm(*drive, nth); }); }) ? 1 : 0;
      if (drive->faults_fired() == 0) return errors;
    }
  }

  static void run(const std::shared_ptr<FaultyDrive>& drive, const std::function<void()>& arm) {
    Options options = tiny_options();
    options.page_size = 4 * kKiB;
    options.compression = GetParam();
    Workload workload(base_seed(), {.key_count = 150, .burst = 30, .sync_one_in = 20});
    for (int life = 0; life < 3; ++life) {
      Db db = must(Db::open(drive, options));
      workload.attach(db, options.wal);
      if (life == 0) arm();
      for (int step = 0; step < 60; ++step) workload.step();
      workload.close();
    }
    require_contents(must(Db::open(drive, read_only(options))).snapshot(), workload.model());
  }
};

TEST_P(SilentFault, ALostWriteNeverShowsOldData) {
  EXPECT_GT(errors_with_each_write_in_turn([](auto& drive, auto nth) { drive.lose_write(nth); }),
            5);
}

TEST_P(SilentFault, AMisdirectedWriteNeverShowsForeignData) {
  EXPECT_GT(
      errors_with_each_write_in_turn([](auto& drive, auto nth) { drive.misdirect_write(nth); }), 5);
}

INSTANTIATE_TEST_SUITE_P(Crash, Damage, kBothLayouts, name_of_layout);
INSTANTIATE_TEST_SUITE_P(Crash, SilentFault, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test

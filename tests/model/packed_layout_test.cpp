#include <sys/stat.h>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class PackedStore : public StoreTest {
 protected:
  static constexpr std::size_t kValueSize = 120;
  static constexpr double kRecordSize = 128;

  PackedStore() {
    options_ = {.memory_budget = kMiB, .flush_threads = 0, .compression = Compression::zstd};
    recreate();
  }

  void put_number(std::uint64_t key, std::size_t size = kValueSize) {
    must(db_.put(numbered_key(key), half_empty_value(++stamp_, size), kUnsynced));
  }
  void put_all(std::uint64_t keys) {
    for (std::uint64_t key = 0; key < keys; ++key) put_number(key);
    must(db_.checkpoint());
  }
  [[nodiscard]] double file_size() const {
    return static_cast<double>(drive_->block_count() * kBlockSize);
  }
  /// The bytes that `work` writes to the drive.
  double bytes_written_by(const std::function<void()>& work) const {
    const std::uint64_t before = drive_->counters().host_bytes_written;
    work();
    return static_cast<double>(drive_->counters().host_bytes_written - before);
  }

  std::uint64_t stamp_ = 0;
};

TEST_F(PackedStore, OverwritesCostFewBytesInFewWritesAndTheFileStopsGrowing) {
  constexpr std::uint64_t kKeys = 200'000;
  constexpr double kData = kKeys * kRecordSize;
  options_.wal = false;
  recreate();
  put_all(kKeys);
  const auto overwrite = [&] {
    for (std::uint64_t i = 0; i < kKeys; ++i) put_number(random_.below(kKeys));
  };
  overwrite();
  const std::uint64_t writes = db_.stats().device_writes;
  EXPECT_LT(bytes_written_by(overwrite) / kData, 1.9);
  EXPECT_LT(static_cast<double>(db_.stats().device_writes - writes) / (kData / kMiB), 300);
  EXPECT_LT(file_size() / kData, 1.4);
  must(db_.verify());

  must(db_.compact());
  must(db_.shrink());
  EXPECT_LT((file_size() - static_cast<double>(db_.stats().space.reserve)) / kData, 0.6);
}

TEST_F(PackedStore, ALookupReadsOneFrameOfItsPage) {
  constexpr std::uint64_t kKeys = 60'000;
  constexpr std::uint64_t kLookups = 500;
  put_all(kKeys);
  reopen();
  const auto look_up = [&] {
    for (std::uint64_t i = 0; i < kLookups; ++i) {
      ASSERT_TRUE(must(db_.get(numbered_key(random_.below(kKeys)))));
    }
  };
  look_up();
  const Stats stats = db_.stats();
  const std::uint64_t extent = stats.space.live / stats.leaves;
  EXPECT_LT(bytes_read_by(look_up) / kLookups, extent * 4 / 5);
  EXPECT_LE(db_.stats().device_reads - stats.device_reads, kLookups + 10);
}

TEST_F(PackedStore, WalGroupsAreCompressedAndReplayed) {
  constexpr std::uint64_t kKeys = 2000;
  WriteBatch batch;
  Model model;
  for (std::uint64_t key = 0; key < kKeys; ++key) {
    batch.put(numbered_key(key), model.trees[""][numbered_key(key)] = half_empty_value(key, 100));
  }
  must(db_.write(batch));
  EXPECT_LT(db_.stats().written.wal, kKeys * 108 * 2 / 3);
  crash();
  require_intact(model);
}

TEST_F(PackedStore, LargeValuesTakeTheBlocksThatTheyNeed) {
  const auto blocks_for = [&](const std::string& value) {
    const std::uint64_t before = db_.stats().written.large_value;
    must(db_.put("key", value));
    EXPECT_EQ(must(db_.get("key")), value);
    return (db_.stats().written.large_value - before) / kBlockSize;
  };
  for (const std::size_t blocks : {1, 4, 16, 256}) {
    EXPECT_EQ(blocks_for(random_.bytes(blocks * kBlockSize)), blocks);
  }
  EXPECT_EQ(blocks_for(random_.bytes(512 * kBlockSize)), 513);
  EXPECT_EQ(blocks_for(std::string(2 * kMiB, 'x')), 1);
  EXPECT_EQ(blocks_for(half_empty_value(1, 15'000)), 2);
  must(db_.verify());
}

TEST_F(PackedStore, RecordsThatDoNotShrinkTakeAboutTheirSize) {
  constexpr std::uint64_t kKeys = 20'000;
  const Model model = load(db_, kKeys, kValueSize);
  EXPECT_LT(static_cast<double>(db_.stats().space.live) / (kKeys * kRecordSize), 1.04);
  require_intact(model);
}

TEST_F(PackedStore, AFewLargeValuesPassThroughTheTwigsLogsAndAreFreed) {
  constexpr std::uint64_t kKeys = 60'000;
  put_all(kKeys);
  for (std::uint64_t i = 0; i < kKeys; ++i) {
    const std::uint64_t key = random_.below(kKeys);
    if (i % 50 == 0) put_number(key % 300 * 200, 6000);
    put_number(key);
  }
  EXPECT_GT(db_.stats().twig_log_appends, 3 * db_.stats().twig_log_drains);
  must(db_.sync());
  crash();
  VerifyReport report;
  must(db_.verify(report));
  EXPECT_GT(report.large_values, 100);
  must(db_.remove_range({numbered_key(100), numbered_key(kKeys / 2)}));
  must(db_.verify());
  must(db_.remove_range({}));
  must(db_.verify());
  EXPECT_LT(db_.stats().space.live, 4 * kBlockSize);
}

TEST_F(PackedStore, TheFileFollowsItsDataDownWithoutAShrink) {
  constexpr std::uint64_t kKeys = 50'000;
  constexpr std::uint64_t kKept = kKeys / 20;
  for (std::uint64_t key = 0; key < kKeys; ++key) put_number(key, 2000);
  const double full = file_size();
  must(db_.remove_range({"", numbered_key(kKeys - kKept)}));
  for (std::uint64_t i = 0; i < 8 * kKept; ++i) put_number(kKeys - 1 - random_.below(kKept), 2000);
  EXPECT_LT(file_size(), full / 3);
  reopen();
  EXPECT_LT(file_size(), full / 20 * 2 + kMiB);
  VerifyReport report;
  must(db_.verify(report));
  EXPECT_EQ(report.records, kKept);
}

TEST_F(PackedStore, ShrinkingWorksWithLargeValuesAmongTheLeaves) {
  constexpr std::uint64_t kKeys = 12'000;
  for (std::uint64_t i = 0; i < 3 * kKeys; ++i) {
    put_number(i < kKeys ? i : random_.below(kKeys),
               random_.one_in(60) ? random_.between(3100, 12'000) : random_.between(400, 1400));
  }
  must(db_.compact());
  must(db_.shrink());
  EXPECT_LT(file_size(), 1.12 * static_cast<double>(db_.stats().space.live));
  must(db_.verify());
}

// Its leaf is rewritten and its blocks are reused while the cursor rests on it.
TEST_F(PackedStore, ACursorKeepsALargeValueThatIsMoved) {
  for (std::uint64_t key = 0; key < 4000; ++key) put_number(key, 2500);
  const std::string large = random_.bytes(40'000);
  must(db_.put("last", large));
  must(db_.remove_range({"", numbered_key(3990)}));
  must(db_.checkpoint());
  Cursor cursor = db_.cursor();
  cursor.last();
  must(db_.shrink());
  put_all(4000);
  EXPECT_TRUE(cursor.value() == large);
  must(cursor.status());
}

TEST_F(PackedStore, AnEmptyOneTakesAFewBlocksOnceClosed) {
  const TempDir dir;
  const auto disk_usage = [&] {
    struct stat file{};
    EXPECT_EQ(::stat((dir / "store").c_str(), &file), 0);
    return file.st_blocks * 512;
  };
  const Options options{.compression = Compression::zstd};
  must(must(Db::open(dir / "store", options)).close());
  EXPECT_LE(disk_usage(), 64 * kKiB);

  db_ = must(Db::open(dir / "store"));
  put_all(30'000);
  EXPECT_GT(db_.stats().space.reserve, 0);
  for (std::uint64_t key = 0; key < 30'000; ++key) must(db_.remove(numbered_key(key), kUnsynced));
  must(db_.close());
  EXPECT_LE(disk_usage(), 64 * kKiB);
}

TEST_F(PackedStore, ABackupConvertsBetweenAllLayouts) {
  options_ = with_test_rules(options_);
  recreate();
  Model model;
  for (std::uint64_t key = 0; key < 3000; ++key) {
    std::string& value = model.trees[""][numbered_key(key)];
    value = half_empty_value(key, key % 500 == 0 ? 70'000 + key : kValueSize);
    must(db_.put(numbered_key(key), value, kUnsynced));
    if (key % 250 != 0) continue;
    must(db_.merge(numbered_key(key), "operand", kUnsynced));
    value += "operand";
  }
  using enum Compression;
  for (const Compression layout : {zstd, lz4, none, lz4, zstd, none, zstd}) {
    drive_ = new_faulty_drive();
    must(db_.backup_as(layout, drive_));
    reopen();
    EXPECT_EQ(db_.stats().compression, layout);
    require_intact(model);
  }
  drive_ = new_faulty_drive();
  must(db_.backup(drive_, {}));
  options_.compression = none;
  reopen();
  EXPECT_EQ(db_.stats().compression, zstd);
}

TEST_F(PackedStore, AnUnknownCodecIsRefused) {
  options_.compression = static_cast<Compression>(3);
  must_fail(Db::open(new_drive(), options_), ErrorCode::invalid_argument, "compression");
  must_fail(db_.backup_as(options_.compression, new_drive()), ErrorCode::invalid_argument,
            "compression");
}

}  // namespace
}  // namespace deltaleaf::test

#include <sys/mman.h>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

using namespace std::string_literals;

using Data = StoreTest;

TEST_F(Data, OptionsMayBeAConstantAndTheirCopiesShareNothing) {
  static constexpr Options kSmallest{.memory_budget = kMinMemoryBudget,
                                     .log_blocks = kMaxLogBlocks};
  must(Db::open(must(EmulatedDrive::create({})), kSmallest));
  EXPECT_TRUE(kSmallest.trees->empty());

  Options first = kSmallest;
  first.trees["logs"].ttl = std::chrono::seconds(1);
  Options second = first;
  second.trees["logs"].ttl = std::chrono::seconds(2);
  EXPECT_EQ(first.trees->at("logs").ttl, std::chrono::seconds(1));
}

TEST_F(Data, OddKeysAndValuesAreStoredExactly) {
  const std::string prefix(kMaxKeySize - 1, 'p');
  const std::vector<std::string> odd{""s,
                                     "\0"s,
                                     "\0\0"s,
                                     "a"s,
                                     "a\0"s,
                                     "\x7f"s,
                                     "\x80"s,
                                     "\xff"s,
                                     "\xff\xff"s,
                                     prefix,
                                     prefix + '\0',
                                     prefix + '\xff',
                                     std::string(kMaxKeySize, '\0'),
                                     std::string(kMaxKeySize, '\xff')};
  Model model;
  // Each key takes each value in turn, and is read from the buffer, the WAL and its leaf.
  for (std::size_t shift = 0; shift < odd.size(); ++shift) {
    for (std::size_t i = 0; i < odd.size(); ++i) {
      const std::string& value = model.trees[""][odd[i]] = odd[(i + shift) % odd.size()];
      must(db_.put(odd[i], value));
    }
    require_intact(model);
    crash();
    require_intact(model);
    must(db_.checkpoint());
    require_intact(model);
  }
}

TEST_F(Data, AnEmptyValueIsNotMissing) {
  EXPECT_FALSE(must(db_.get("")));
  must(db_.put("", ""));
  reopen();
  EXPECT_TRUE(must(db_.get("")) == "");
  must(db_.remove(""));
  EXPECT_FALSE(must(db_.get("")));
}

TEST_F(Data, EverySizeOfValueFitsUnderTheLongestKey) {
  for (const std::size_t page_size : {4 * kKiB, 8 * kKiB, 16 * kKiB, 32 * kKiB}) {
    options_.page_size = page_size;
    recreate();
    Model model;
    for (std::size_t size = 0; size < 9000; size += size % 256 < 12 || size % 256 > 240 ? 1 : 19) {
      std::string key = numbered_key(size * 7 % 1000);
      key.resize(size % 2 == 0 ? kMaxKeySize : 8, 'k');
      must(db_.put(key, model.trees[""][key] = random_.bytes(size), kUnsynced));
    }
    reopen();
    require_intact(model);
  }
}

TEST_F(Data, AValueOf256MiBPassesThroughTheSmallestBudget) {
  std::string value(256 * kMiB, '\0');
  for (std::size_t at = 0; at < value.size(); at += 50'001) value[at] = static_cast<char>(at);
  const auto drive = must(EmulatedDrive::create());
  Db db = must(Db::open(drive, options_));
  must(db.put("key", value));
  EXPECT_LE(db.stats().memory.peak, kMinMemoryBudget);

  const Db recovered = must(Db::open(drive->clone(), options_));
  EXPECT_TRUE(must(recovered.get("key")) == value);
}

TEST_F(Data, BlocksPast4GiBWork) {
  const auto drive = must(EmulatedDrive::create());
  Db db = must(Db::open(drive, options_));
  const Tree padding = must(db.create_tree("padding"));
  const std::string zeros(32 * kMiB, '\0');
  for (int i = 0; i < 129; ++i) must(db.put(padding, numbered_key(i), zeros));
  Model model = fill(db, 20'000, 100);
  must(db.put("large", model.trees[""]["large"] = random_.bytes(kMiB)));
  must(db.close());

  db = must(Db::open(drive, options_));
  EXPECT_GT(must(db.inspect(Tree{}, numbered_key(19'000))).page.block, 4096 * kMiB / kBlockSize);
  EXPECT_TRUE(read_records(db.cursor()) == model.trees[""]);
}

class Limits : public StoreTest {
 protected:
  void SetUp() override {
    must(db_.put("kept", "value"));
    writes_ = drive_->io_counts().writes;
  }

  void require_nothing_written() const {
    EXPECT_EQ(drive_->io_counts().writes, writes_);
    require_contents(db_.snapshot(), {{{"", {{"kept", "value"}}}}});
  }

  /// Changes that count 128 B each.
  static WriteBatch batch_of(std::size_t bytes) {
    WriteBatch batch;
    for (std::size_t i = 0; i < bytes / 128; ++i) batch.put(numbered_key(i), stamped_value(i, 104));
    return batch;
  }

  std::uint64_t writes_ = 0;
};

TEST_F(Limits, ALongKeyIsRefusedByEveryWrite) {
  const std::string key(kMaxKeySize + 1, 'k');
  must_fail(db_.put(key, "value"), ErrorCode::too_large, "1024");
  must_fail(db_.remove(key), ErrorCode::too_large);
  must_fail(db_.begin_transaction().put(key, "value"), ErrorCode::too_large);
  WriteBatch batch;
  batch.put("before", "value");
  batch.put(key, "value");
  batch.remove("kept");
  must_fail(db_.write(batch), ErrorCode::too_large);
  require_nothing_written();

  batch.clear();
  batch.put("key", "value");
  must(db_.write(batch));
  must_fail(must(db_.begin_bulk_load()).put(key, "value"), ErrorCode::too_large);
}

TEST_F(Limits, AKeyPastTheLimitStillHasItsPlaceInTheOrder) {
  const std::string longest(kMaxKeySize, 'k');
  const std::string longer(100'000, 'k');
  must(db_.put(longest, "value"));
  for (int pass = 0; pass < 2; ++pass, reopen()) {
    Cursor cursor = db_.cursor();
    cursor.seek(longer);
    EXPECT_FALSE(cursor.valid());
    cursor.seek_for_prev(longer);
    EXPECT_TRUE(cursor.key() == longest);
    EXPECT_TRUE(read_records(db_.cursor({.prefix = longer})).empty());
    must(db_.remove_range({longer}));
    EXPECT_TRUE(must(db_.get(longest)));
  }
}

TEST_F(Limits, AHugeValueIsRefusedUnread) {
  const std::size_t size = kMaxValueSize + 1;
  void* unreadable = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(unreadable, MAP_FAILED);
  const std::string_view value(static_cast<const char*>(unreadable), size);
  must_fail(db_.put("key", value), ErrorCode::too_large);
  must_fail(db_.begin_transaction().put("key", value), ErrorCode::too_large);
  WriteBatch batch;
  batch.put("key", value);
  must_fail(db_.write(batch), ErrorCode::too_large);
  require_nothing_written();
  must_fail(must(db_.begin_bulk_load()).put("key", value), ErrorCode::too_large);
  munmap(unreadable, size);
}

TEST_F(Limits, ABatchPastItsLimitBypassesTheWal) {
  WriteBatch batch;
  batch.put("large", random_.bytes(100'000));
  for (std::size_t i = 0; i < db_.max_batch_size() / 128; ++i) {
    batch.put(numbered_key(i), stamped_value(i, 104));
  }
  const std::uint64_t logged = db_.stats().written.wal;
  must(db_.write(batch, kUnsynced));
  EXPECT_LE(db_.stats().written.wal, logged + kBlockSize);
  crash();
  EXPECT_EQ(read_records(db_.cursor()).size(), batch.size() + 1);
}

TEST_F(Limits, BatchesAtTheLimitGoThroughAndSurviveACrash) {
  const WriteBatch batch = batch_of(db_.max_batch_size());
  for (int i = 0; i < 10; ++i) must(db_.write(batch));
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget);
  crash();
  EXPECT_EQ(read_records(db_.cursor()).size(), batch.size() + 1);
}

TEST_F(Limits, ATreeNameMustFit) {
  EXPECT_FALSE(db_.create_tree(""));
  EXPECT_FALSE(db_.create_tree(std::string(kMaxTreeNameSize + 1, 'n')));
  require_nothing_written();
}

TEST_F(Limits, BadOptionsAreRefusedByNameAndCreateNothing) {
  const TempDir dir;
  const auto refused = [&dir](const Options& options, std::string_view name) {
    must_fail(Db::open(dir / "store", options), ErrorCode::invalid_argument, name);
    EXPECT_FALSE(std::filesystem::exists(dir / "store")) << name;
  };
  refused({.memory_budget = kMinMemoryBudget - 1}, "memory_budget");
  refused({.page_size = 0}, "page_size");
  refused({.page_size = 12 * kKiB}, "page_size");
  refused({.page_size = 64 * kKiB}, "page_size");
  refused({.log_blocks = kMaxLongLogBlocks + 1}, "log_blocks");
  refused({.twig_logs = TwigLogs{3}}, "twig_logs");
  refused({.wal_size = 1}, "wal_size");
  must_fail(Db::open(std::shared_ptr<Device>()), ErrorCode::invalid_argument);
}

}  // namespace
}  // namespace deltaleaf::test

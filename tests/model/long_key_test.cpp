#include <gtest/gtest.h>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;

class LongKey : public StoreTest {
 protected:
  LongKey() {
    options_.max_key_size = kMaxLongKeySize;
    recreate();
  }

  /// They differ only in their last bytes.
  static std::string key(std::uint64_t number) {
    return std::string(kMaxLongKeySize - 8, 'k') + numbered_key(number);
  }

  std::uint64_t leaves_left() {
    must(db_.compact());
    return db_.stats().leaves;
  }
};

TEST_F(LongKey, TheStoreAndItsBackupKeepTheLimit) {
  options_.max_key_size = kMaxKeySize;
  reopen();
  must(db_.put(key(1), "one"));
  must_fail(db_.put(key(1) + "x", ""), ErrorCode::too_large, "65536");
  const auto drive = new_drive();
  must(db_.backup(drive));
  const Db copy = must(Db::open(drive));
  EXPECT_EQ(copy.stats().max_key_size, kMaxLongKeySize);
  EXPECT_EQ(must(copy.get(key(1))), "one");
  VerifyReport report;
  must(copy.verify(report));
  EXPECT_EQ(report.records, 1);
  options_.max_key_size = kMaxLongKeySize + 1;
  must_fail(Db::open(new_drive(), options_), ErrorCode::invalid_argument, "max_key_size");
}

TEST_F(LongKey, ShortKeysPayNoByte) {
  const auto bytes_of_fill = [&] {
    fill(db_, 5000, 50);
    must(db_.compact());
    return db_.stats().page_bytes;
  };
  const std::uint64_t with_long_keys = bytes_of_fill();
  options_.max_key_size = kMaxKeySize;
  recreate();
  EXPECT_EQ(bytes_of_fill(), with_long_keys);
}

TEST_F(LongKey, ASeekCostsTheSameAmongManyThatShareAlmostAll) {
  const auto cost_of_seek = [&](std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) must(db_.put(key(i), "", kUnsynced));
    must(db_.compact());
    reopen();
    return bytes_read_by([&] {
      Cursor cursor = db_.cursor();
      cursor.seek(key(count / 2));
      EXPECT_TRUE(cursor.key() == key(count / 2));
    });
  };
  const std::uint64_t among_few = cost_of_seek(20);
  EXPECT_LE(cost_of_seek(400), 2 * among_few);
}

TEST_F(LongKey, NoPieceStaysAfterARemoveARangeOrExpiry) {
  const auto put_some = [&](std::chrono::milliseconds ttl) {
    for (int i = 0; i < 20; ++i) {
      must(db_.put(std::string(300, 'k') + numbered_key(i) + std::string(20'000, 'k'), "",
                   {.sync = false, .ttl = ttl}));
    }
    EXPECT_GT(leaves_left(), 5);
  };
  put_some(0ms);
  for (const auto& [whole, value] : read_records(db_.cursor())) must(db_.remove(whole, kUnsynced));
  EXPECT_EQ(leaves_left(), 0);
  put_some(0ms);
  const std::string shared(300, 'k');
  must(db_.remove_range({shared, shared + "z"}));
  EXPECT_EQ(leaves_left(), 0);
  put_some(1min);
  set_test_time(test_time() + 2min);
  EXPECT_EQ(leaves_left(), 0);
}

}  // namespace
}  // namespace deltaleaf::test

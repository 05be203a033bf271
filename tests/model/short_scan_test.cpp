#include "support/checked_cursor.h"
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

/// Small records in pages without logs, and a cache that is full.
class ShortScans : public StoreTest, public testing::WithParamInterface<Compression> {
 protected:
  static constexpr std::uint64_t kRecords = 60'000;

  void SetUp() override {
    options_.compression = GetParam();
    recreate();
    // The gaps are for new keys, and for seeks that fall between two frames.
    for (std::uint64_t i = 0; i < kRecords; ++i) put(2 * i);
    must(db_.compact());
    for (int i = 0; i < 100; ++i) scan(true, 20);
  }

  void put(std::uint64_t number, std::size_t size = 20) {
    const std::string key = numbered_key(number);
    must(db_.put(key, records_[key] = random_.bytes(size), kUnsynced));
  }

  void scan(bool upward, int length) { scan_from(random_.below(2 * kRecords), upward, length); }
  void scan_from(std::uint64_t number, bool upward, int length) {
    CheckedCursor cursor(db_.cursor(), {}, records_);
    upward ? cursor.seek(numbered_key(number)) : cursor.seek_for_prev(numbered_key(number));
    for (int i = 0; i < length && cursor.valid(); ++i) upward ? cursor.next() : cursor.prev();
  }

  Records records_;
};

TEST_P(ShortScans, ReadOnlyAPartOfTheirLeaf) {
  constexpr int kScans = 300;
  const Stats stats = db_.stats();
  for (const bool upward : {true, false}) {
    const std::uint64_t bytes = bytes_read_by([&] {
      for (int i = 0; i < kScans; ++i) scan(upward, 10);
    });
    EXPECT_LT(bytes / kScans, stats.page_bytes / stats.leaves * 2 / 3);
  }
}

TEST_P(ShortScans, SeeEveryKeyAroundTheEndsOfThoseParts) {
  constexpr std::uint64_t kFirst = kRecords;
  constexpr std::uint64_t kEnd = kFirst + 5000;
  for (int i = 0; i < 600; ++i) {
    const std::uint64_t number = kFirst + random_.below(kEnd - kFirst);
    if (i % 3 != 0) {
      put(number);
    } else {
      must(db_.remove(numbered_key(number), kUnsynced));
      records_.erase(numbered_key(number));
    }
  }
  for (std::uint64_t number = kFirst; number < kEnd; ++number) {
    scan_from(number, true, 3);
    scan_from(number, false, 3);
  }
  for (int i = 0; i < 20; ++i) {
    scan_from(kFirst + random_.below(kEnd - kFirst), i % 2 == 0, 1500);
  }
}

TEST_P(ShortScans, OfLongRecordsSeeEveryKeyToo) {
  recreate();
  records_.clear();
  constexpr std::uint64_t kLong = 3000;
  for (std::uint64_t i = 0; i < kLong; ++i) put(2 * i, 700);
  must(db_.compact());
  for (int i = 0; i < 40; ++i) put(random_.below(2 * kLong), 700);
  for (int i = 0; i < 1000; ++i) scan_from(random_.below(2 * kLong), i % 4 != 0, i % 60);
}

INSTANTIATE_TEST_SUITE_P(Layouts, ShortScans, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test

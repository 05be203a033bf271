#include <gtest/gtest.h>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class Estimates : public StoreTest {
 protected:
  void expect_close(Tree tree, const KeyRange& range) {
    const Estimate guess = must(db_.estimate(tree, range));
    Estimate real;
    for (const auto& [key, value] : read_records(db_.cursor({tree, range.begin, range.end}))) {
      real = {real.keys + 1, real.bytes + key.size() + value.size()};
    }
    EXPECT_NEAR(guess.keys, real.keys, real.keys * 0.1) << show(range.begin);
    EXPECT_NEAR(guess.bytes, real.bytes, real.bytes * 0.1) << show(range.begin);
  }
};

TEST_F(Estimates, AreWithinATenthAfterCompacting) {
  const Tree large = must(db_.create_tree("large"));
  const Tree text = must(db_.create_tree("text"));
  for (int i = 0; i < 150'000; ++i) {
    const std::uint64_t number = random_.below(100'000);
    must(i % 5 == 4 ? db_.remove(numbered_key(number), kUnsynced)
                    : db_.put(numbered_key(number), random_.bytes(number / 500), kUnsynced));
    if (i % 3 == 0)
      must(db_.put(text, "user:" + std::to_string(number), random_.bytes(60), kUnsynced));
    if (i % 30 == 0)
      must(db_.put(large, std::string(200, 'k') + numbered_key(number), std::string(4000, 'v'),
                   kUnsynced));
  }
  must(db_.compact());
  reopen();
  for (const Tree tree : {Tree{}, large, text}) expect_close(tree, {});
  expect_close(text, {"user:3", "user:5"});
  for (int i = 0; i < 20; ++i) {
    const std::uint64_t first = random_.below(80'000);
    expect_close({}, {numbered_key(first), numbered_key(first + random_.between(10'000, 50'000))});
  }
  EXPECT_EQ(must(db_.estimate({"b", "a"})).keys, 0);
}

TEST_F(Estimates, ReadOnlyTheInnerNodesAtTheEdges) {
  options_.page_size = 4 * kKiB;
  recreate();
  load(db_, 400'000, 100);
  reopen();
  Estimate guess;
  EXPECT_LE(bytes_read_by(
                [&] { guess = must(db_.estimate({numbered_key(1000), numbered_key(390'000)})); }),
            4 * kBlockSize);
  EXPECT_NEAR(guess.keys, 389'000, 389'000 * 0.02);
}

TEST_F(Estimates, CountWhatIsPending) {
  fill(db_, 300, 100);
  expect_close({}, {});
  expect_close({}, {numbered_key(100)});
}

}  // namespace
}  // namespace deltaleaf::test

#include <gtest/gtest.h>

#include <cstring>
#include <thread>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

std::string integer(std::int64_t number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

class Merge : public StoreTest {
 protected:
  void use(MergeOperator merge_operator) {
    options_.merge_operator = std::move(merge_operator);
    reopen();
  }
};

TEST_F(Merge, TheBuiltInOperatorsWorkInEveryTier) {
  struct Case {
    MergeOperator merge_operator;
    std::string result;
  };
  for (const Case& one :
       {Case{MergeOperator::add(), integer(5)}, Case{MergeOperator::min(), integer(-4)},
        Case{MergeOperator::max(), integer(7)},
        Case{MergeOperator::append(), integer(7) + integer(-4) + integer(2)}}) {
    const Tree tree = must(db_.create_tree(one.merge_operator.name, {one.merge_operator}));
    for (const std::int64_t operand : {7, -4, 2}) {
      must(db_.merge(tree, "key", integer(operand)));
      if (operand != 2) must(db_.checkpoint());
    }
    EXPECT_EQ(must(db_.get(tree, "key")), one.result);
    // Nobody gives the operator again.
    crash();
    EXPECT_EQ(must(db_.get(tree, "key")), one.result);
    EXPECT_EQ(must(db_.merge_operator_name(tree)), one.merge_operator.name);
    must(db_.compact());
    EXPECT_EQ(must(db_.get(tree, "key")), one.result);
  }
}

TEST_F(Merge, ItIsRefusedWithoutAnOperatorOrWithABadOperand) {
  use({});
  must_fail(db_.merge("key", "x"), ErrorCode::invalid_argument, "no merge operator");
  use(MergeOperator::add());
  must_fail(db_.merge("key", "x"), ErrorCode::invalid_argument, "needs 8");
  must(db_.merge("key", integer(1)));
  use(MergeOperator::max());
  must_fail(db_.merge("key", integer(1)), ErrorCode::invalid_argument, "deltaleaf.add");
  options_.merge_operator = MergeOperator{"nameless work"};
  must_fail(Db::open(new_drive(), options_), ErrorCode::invalid_argument, "function");
}

TEST_F(Merge, NamedTreesGetTheirOperatorsAtOpen) {
  options_.trees["lists"].merge_operator = *options_.merge_operator;
  reopen();
  const Tree tree = must(db_.create_tree("lists"));
  must(db_.merge(tree, "key", "a"));
  crash();
  must(db_.merge(tree, "key", "b"));
  EXPECT_EQ(must(db_.get(tree, "key")), "ab");
}

TEST_F(Merge, ACallReadsNothing) {
  options_.memory_budget = 8 * kMiB;
  use(MergeOperator::add());
  load(db_, 50'000, 8);
  must(db_.merge(numbered_key(0), integer(1), kUnsynced));
  EXPECT_EQ(bytes_read_by([&] {
              for (int i = 0; i < 2000; ++i)
                must(db_.merge(numbered_key(random_.below(50'000)), integer(1), kUnsynced));
            }),
            0);
}

TEST_F(Merge, WithoutItsOperatorAStoreOpensAndKeepsTheOperands) {
  const MergeOperator own = *options_.merge_operator;
  Model model = load(db_, 3000, 100);
  // Some keys get more than a page holds, and one has a large value under them.
  Commit changes{{Change::Kind::put, "", numbered_key(1), random_.bytes(20'000)}};
  must(db_.put(changes[0].key, *changes[0].value));
  for (int i = 0; i < 3000; ++i) {
    changes.push_back(
        {Change::Kind::merge, "", numbered_key(i % 3 == 0 ? i : i % 3), random_.bytes(20)});
    must(db_.merge(changes.back().key, *changes.back().value, kUnsynced));
  }
  model.apply(changes);
  must(db_.sync());
  options_.merge_operator = {};
  crash();
  must(db_.compact());
  must(db_.shrink());
  must(db_.verify());
  must_fail(db_.get(numbered_key(1)), ErrorCode::merge_failed, "test.append");
  EXPECT_EQ(must(db_.get(numbered_key(4))), model.trees[""][numbered_key(4)]);

  const TempDir dir;
  must(db_.backup(dir / "backup"));
  EXPECT_TRUE(must(salvage(dir / "backup", dir / "salvaged")).lost.empty());
  use(own);
  require_intact(model);
  for (const char* name : {"backup", "salvaged"}) {
    const Db copy = must(Db::open(dir / name, options_));
    require_contents(copy.snapshot(), model);
    must(copy.verify());
  }
}

TEST_F(Merge, AnOperatorThatFailsOrThrowsLosesNothing) {
  const MergeOperator sound = *options_.merge_operator;
  use({sound.name,
       [](std::string_view, std::optional<std::string>& value, std::string_view operand) -> Status {
         value = "half done";
         if (operand == "b") throw std::runtime_error("out of sorts");
         return Error(ErrorCode::invalid_argument, "no good");
       }});
  must(db_.put("one", "1"));
  must(db_.merge("one", "a"));
  must(db_.merge("two", "b"));
  must(db_.compact());
  must_fail(db_.get("one"), ErrorCode::merge_failed, "no good");
  must_fail(db_.get("two"), ErrorCode::merge_failed, "out of sorts");
  Cursor cursor = db_.cursor();
  cursor.first();
  EXPECT_EQ(cursor.key(), "one");
  EXPECT_EQ(cursor.value(), "");
  must_fail(cursor.status(), ErrorCode::merge_failed);
  use(sound);
  EXPECT_EQ(must(db_.get("one")), "1a");
  EXPECT_EQ(must(db_.get("two")), "b");
}

TEST_F(Merge, OperandsThatCannotBeAppliedAreNotRewrittenEachTime) {
  use(MergeOperator::add());
  must(db_.put("key", "no integer"));
  constexpr std::uint64_t kOperands = 100'000;
  for (std::uint64_t i = 1; i <= kOperands; ++i) {
    must(db_.merge("key", integer(1), kUnsynced));
    if (i % 500 == 0) must(db_.checkpoint());
  }
  EXPECT_LT(db_.stats().written.large_value, 12 * 9 * kOperands);
  must(db_.verify());
}

TEST_F(Merge, AHotKeyReadsInBoundedWork) {
  options_.memory_budget = 64 * kMiB;
  options_.wal = false;
  use(MergeOperator::add());
  const auto operands =
      static_cast<std::int64_t>(workload_size("DELTALEAF_TEST_OPERANDS", 1'000'000));
  for (std::int64_t i = 0; i < operands; ++i) must(db_.merge("hot", integer(1), kUnsynced));
  EXPECT_EQ(must(db_.get("hot")), integer(operands));
  const std::uint64_t first = db_.stats().operands_read;
  EXPECT_LT(first, 400'000);
  for (std::int64_t i = 1; i <= 5000; ++i) {
    must(db_.merge("hot", integer(1), kUnsynced));
    ASSERT_EQ(must(db_.get("hot")), integer(operands + i));
  }
  // What a read remembers goes with the segment's index, which the budget may take back once.
  EXPECT_LT(db_.stats().operands_read - first, 5000 * 16 + first);
}

TEST_F(Merge, ADamagedLeafsOperandsCountOnceAfterACrash) {
  load(db_, 3000, 8);
  const std::string key = numbered_key(1500);
  const std::string before = *must(db_.get(key));
  const std::uint64_t block = must(db_.inspect(key)).page.block;
  reopen();
  must(db_.merge(key, "a"));
  const std::string page = read_blocks(*drive_, block, 8);
  write_blocks(*drive_, block, std::string(page.size(), 'x'));
  must(db_.merge(key, std::string(40'000, 'b')));
  for (int i = 0; i < 20; ++i) must(db_.merge(key, std::string(2000, 'c')));
  std::vector<std::shared_ptr<FaultyDrive>> cuts;
  drive_->set_observer([&](const IoEvent& event) {
    if (event.kind == IoKind::flush) cuts.push_back(crashed_copy(*drive_, Survival::keep_all));
  });
  must(db_.checkpoint());
  drive_->set_observer({});
  EXPECT_GT(cuts.size(), 1);
  for (const std::shared_ptr<FaultyDrive>& cut : cuts) {
    write_blocks(*cut, block, page);
    const Db healed = must(Db::open(cut, options_));
    EXPECT_TRUE(must(healed.get(key)) ==
                before + "a" + std::string(40'000, 'b') + std::string(40'000, 'c'));
    must(healed.verify());
  }
}

TEST_F(Merge, CountersAddUpAcross_threads) {
  constexpr std::int64_t kEach = 20'000;
  constexpr std::uint64_t kKeys = 500;
  options_.flush_threads = 2;
  options_.twig_logs = TwigLogs::always;
  use(MergeOperator::add());
  const auto total_of = [](const Snapshot& snapshot) {
    std::int64_t total = 0;
    for (const auto& [key, value] : read_records(snapshot.cursor())) {
      std::int64_t count = 0;
      std::memcpy(&count, value.data(), sizeof count);
      total += count;
    }
    return total;
  };
  const auto count = [&](std::uint64_t seed) {
    Random random(seed);
    for (std::int64_t i = 0; i < kEach; ++i) {
      WriteBatch transfer;
      transfer.merge(numbered_key(random.below(kKeys)), integer(3));
      transfer.merge(numbered_key(random.below(kKeys)), integer(-1));
      must(db_.write(transfer, kUnsynced));
      if (i % 1000 != 0) continue;
      EXPECT_EQ(total_of(db_.snapshot()) % 2, 0);
    }
  };
  std::jthread other(count, 1);
  count(2);
  other.join();
  EXPECT_EQ(total_of(db_.snapshot()), 4 * kEach);
}

}  // namespace
}  // namespace deltaleaf::test

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/range_set.h"
#include "memory/budget_split.h"
#include "memory/node.h"
#include "tree/delta/delta_index.h"
#include "tree/flush/rebase_policy.h"
#include "tree/live/live_nodes.h"

namespace deltaleaf::internal {
namespace {

// Few letters, so that many keys share their four-byte heads.
std::string random_key(std::mt19937& random) {
  std::string key;
  for (std::size_t n = random() % 8; n > 0; --n) key += "\0m\xff"[random() % 3];
  return key;
}

TEST(Node, SearchAgreesWithLowerBound) {
  Pool pool(kMiB);
  std::mt19937 random(3);
  std::set<std::string> keys;
  while (keys.size() < 600) keys.insert("prefix" + random_key(random));
  RecordsBuilder builder(pool);
  RecordsBuilder::Draft draft = builder.start(kMaxLeafWeight);
  for (const std::string& key : keys) ASSERT_TRUE(draft.add({}, {key, "v"}));
  const Shared<const Node> node = Node::create(pool, {}, draft.finish(), false);
  for (int i = 0; i < 3000; ++i) {
    const std::string key = std::string("prefix").substr(0, i % 9) + random_key(random);
    const Node::Position found = node->search(key);
    ASSERT_EQ(found.index, std::distance(keys.begin(), keys.lower_bound(key)));
    ASSERT_EQ(found.exact, keys.contains(key));
  }
}

TEST(DeltaIndex, ShowsEachKeyAsOfASequenceInBothDirections) {
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  Pool pool(4 * kMiB);
  DeltaBuffer buffer;
  DeltaIndex index(pool, buffer);
  std::mt19937 random(4);
  constexpr Sequence kMoment{2000};
  std::map<std::string, std::string> model;
  for (Sequence sequence{1}; sequence < Sequence{4000}; sequence = sequence + 1) {
    const std::string key = random_key(random);
    const std::string value = std::to_string(number(sequence));
    buffer.append(pool, sequence, {key, value});
    if (sequence <= kMoment) model[key] = value;
    ASSERT_EQ(index.find(key, sequence).value_or(Record{}).value, value);
  }
  const auto scan = [&](bool upward) {
    Pairs seen;
    index.scan("m", upward, kMoment, [&](const Record& delta, bool visible) {
      if (visible) seen.emplace_back(delta.key, delta.value);
      return true;
    });
    return seen;
  };
  const auto middle = model.lower_bound("m");
  EXPECT_EQ(scan(true), Pairs(middle, model.end()));
  EXPECT_EQ(scan(false), Pairs(std::make_reverse_iterator(middle), model.rend()));
}

// A store that cannot flush, as when it is recovered read-only, has segments of any size.
TEST(DeltaIndex, FindsDeltasPastTheFirstGibibyte) {
  constexpr std::size_t kBytes = 1100 * kMiB;
  Pool pool(2 * kBytes);
  DeltaBuffer buffer;
  const std::string value(kMaxInlineValueSize, 'v');
  const auto key = [](std::uint64_t i) { return std::to_string(scatter(i)); };
  std::uint64_t count = 0;
  while (buffer.bytes() < kBytes) {
    ++count;
    buffer.append(pool, Sequence{count}, {key(count), value});
  }
  DeltaIndex index(pool, buffer);
  for (std::uint64_t i = 1; i <= count; i += 97) {
    ASSERT_EQ(index.find(key(i), Sequence{i}).value_or(Record{}).key, key(i));
    ASSERT_FALSE(index.find(key(i), Sequence{i - 1}));
  }
}

TEST(DeltaIndex, APutSplitsARunOfRemovedKeys) {
  Pool pool(kMiB);
  DeltaBuffer buffer;
  DeltaIndex index(pool, buffer);
  for (const char* key : {"a", "b", "c", "d", "e", "f"}) {
    buffer.append(pool, Sequence{5}, {key, {}, Kind::remove});
  }
  const auto run_from = [&](std::string_view key, bool upward, std::uint64_t sequence) {
    const auto run = index.next_removed_run(key, upward, Sequence{sequence});
    return run ? std::string(run->first_key()).append(run->last_key()) : "none";
  };
  index.note_empty("a", "g", Sequence{5}, 100);
  EXPECT_EQ(run_from("", true, 5), "af");
  EXPECT_EQ(run_from("z", false, 9), "af");
  EXPECT_EQ(run_from("", true, 4), "none");
  buffer.append(pool, Sequence{6}, {"cc", "back"});
  EXPECT_EQ(run_from("", true, 6), "ac");
  EXPECT_EQ(run_from("cc", true, 6), "df");
  EXPECT_EQ(run_from("cc", false, 6), "ac");
}

TEST(DeltaBuffer, TakesUnderSixBytesBeyondEachRecord) {
  Pool pool(kMiB);
  DeltaBuffer buffer;
  constexpr std::uint64_t kDeltas = 5000;
  for (std::uint64_t i = 1; i <= kDeltas; ++i) {
    buffer.append(pool, Sequence{50 * i}, {"key", "value678"});
  }
  EXPECT_LT(pool.used(), kDeltas * (11 + 6));
}

TEST(RebasePolicy, AppendsThenMovesOnThenRebases) {
  constexpr Geometry kGeometry{16384, 8};
  const LeafChange change{.bytes = 500, .blocks = 1, .weight = 700};
  LeafRef leaf{.extent = Address{12},
               .page_bytes = 12000,
               .weight = 16000,
               .page_records = 400,
               .page_blocks = 4};
  EXPECT_EQ(choose_action(leaf, change, kGeometry), LeafAction::next_block);
  EXPECT_EQ(choose_action(leaf, change, {16384, 0}), LeafAction::rebase);
  EXPECT_EQ(choose_action(leaf, {.bytes = 500, .blocks = 1, .removes = 100}, kGeometry),
            LeafAction::rebase);
  leaf.log_blocks = 1;
  leaf.open_bytes = 500;
  EXPECT_EQ(choose_action(leaf, change, kGeometry), LeafAction::append);
  leaf.open_bytes = 1500;
  EXPECT_EQ(choose_action(leaf, change, kGeometry), LeafAction::next_block);
  leaf.log_blocks = 8;
  EXPECT_EQ(choose_action(leaf, change, kGeometry), LeafAction::rebase);
  leaf.page_blocks = 3;
  EXPECT_EQ(choose_action(leaf, change, kGeometry), LeafAction::next_block);
}

TEST(RebasePolicy, ThickDrainsEndALogBeforeItsBlocksDo) {
  const LeafChange thick{.bytes = 3900, .blocks = 1, .weight = 4100, .is_drain = true};
  // Seven such flushes on a page of 16 KiB.
  const LeafRef leaf{.extent = Address{12},
                     .page_bytes = 16000,
                     .open_bytes = 3900,
                     .weight = 17000 + 7 * 4100,
                     .page_records = 125,
                     .page_blocks = 4,
                     .log_blocks = 7};
  EXPECT_EQ(choose_action(leaf, thick, {16384, 8}), LeafAction::rebase);
  EXPECT_EQ(choose_action(leaf, thick, {16384, 32}), LeafAction::next_block);
  EXPECT_EQ(
      choose_action(leaf, {.bytes = 500, .blocks = 1, .weight = 520, .is_drain = true}, {16384, 8}),
      LeafAction::next_block);
}

TEST(BudgetSplit, FollowsTheTraffic) {
  constexpr std::size_t kBudget = 64 * kMiB;
  const BudgetPlan plan(kBudget);
  BudgetSplit split(plan);
  BudgetSplit::Traffic totals;
  BudgetSplit::Traffic seen;
  for (int step = 0; step < 100; ++step) {
    totals.hits += 1000;
    split.observe({totals}, seen, kBudget);
  }
  EXPECT_GT(split.cache_allowance(), kBudget * 8 / 10);
  for (int step = 0; step < 1000; ++step) {
    totals.writes += 1000;
    split.observe({totals}, seen, kBudget);
  }
  EXPECT_LT(split.cache_allowance(), kBudget / 100);
}

TEST(BudgetSplit, ReadsStayRareOrFrequentThroughASmallChange) {
  const BudgetPlan plan(8 * kMiB);
  BudgetSplit split(plan);
  BudgetSplit::Traffic totals;
  BudgetSplit::Traffic seen;
  const auto are_rare_after = [&](std::uint64_t percent) {
    for (int step = 0; step < 200; ++step) {
      totals.misses += percent;
      totals.writes += 100 - percent;
      split.observe({totals}, seen, 0);
    }
    return split.reads_are_rare();
  };
  EXPECT_FALSE(are_rare_after(6));
  EXPECT_TRUE(are_rare_after(1));
  EXPECT_TRUE(are_rare_after(6));
  EXPECT_FALSE(are_rare_after(20));
}

TEST(BudgetSplit, LeavesTheDeltasWhatTheCacheCannotUse) {
  constexpr std::size_t kBudget = 4 * kMiB;
  const BudgetPlan plan(kBudget);
  const auto share_with = [&](std::uint64_t page_bytes) {
    BudgetSplit split(plan);
    BudgetSplit::Traffic totals;
    BudgetSplit::Traffic seen;
    for (int step = 0; step < 1000; ++step) {
      totals.misses += 1000;
      totals.writes += 1000;
      split.observe({totals, page_bytes / kBudget}, seen, kBudget);
    }
    return split.cache_allowance();
  };
  EXPECT_GT(share_with(32 * kBudget), kBudget / 4);
  EXPECT_LT(share_with(500 * kBudget), kBudget / 20);
}

TEST(Segment, WithATwigLogFindsItsFewDeltasWithoutMemory) {
  Pool pool(kMiB);
  const Shared<Segment> segment = Segment::create(pool, {}, {.log = {.room = 15}});
  const auto append = [&](std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t i = first; i < end; ++i) {
      segment->deltas.append(pool, Sequence{i}, {std::to_string(i % 40), std::to_string(i)});
    }
  };
  append(1, 100);
  const std::size_t used = pool.used();
  EXPECT_EQ(segment->find(pool, "7", Sequence::newest)->value, "87");
  EXPECT_EQ(segment->find(pool, "7", Sequence{86})->value, "47");
  EXPECT_FALSE(segment->find(pool, "7", Sequence{6}));
  EXPECT_EQ(pool.used(), used);
  append(100, 1000);
  EXPECT_EQ(segment->find(pool, "7", Sequence::newest)->value, "967");
}

TEST(RangeSet, JoinsRangesAndLeavesTheGaps) {
  RangeSet reads;
  reads.add("b", "d");
  reads.add("f", "h");
  reads.add("c", "g");
  reads.add_key("x");
  for (const char* key : {"b", "e", "gz", "x"}) EXPECT_TRUE(reads.contains(key)) << key;
  for (const char* key : {"a", "h", "xa"}) EXPECT_FALSE(reads.contains(key)) << key;
}

}  // namespace
}  // namespace deltaleaf::internal

#include "commit/committer.h"

#include <gtest/gtest.h>

#include "commit/route_forecast.h"
#include "format/changes.h"
#include "tree/delta/delta_index.h"
#include "unit/parts.h"

namespace deltaleaf::internal {
namespace {

using Obstacle = Committer::Obstacle;

// There is no flusher, no checkpoint and no thread here.
class CommitPath : public testing::Test, protected LowerLayers {
 protected:
  static constexpr std::uint64_t kWalBlocks = 8;

  void SetUp() override { ASSERT_TRUE(tree.open({})); }

  Committer::Attempt put(std::string_view key, std::string_view value, Commit terms = {}) {
    std::string changes;
    append_change(changes, {}, {key, value, Kind::put});
    terms.changes = changes;
    return committer.try_commit(terms);
  }
  Segment& segment() {
    const std::lock_guard latch(tree.latch());
    return *tree.segment_for("k");
  }
  std::string_view visible_value(std::string_view key) {
    return segment().index(pool).find(key, timeline.visible()).value_or(Record{}).value;
  }

  Reserve reserve{disk, space, pool, {}, false};
  FullDevice full{state, space, reserve};
  Wal wal{
      disk, pool, 1, {.runs = {{space.allocate(kWalBlocks).value(), kWalBlocks}}}, Sequence::none};
  Timeline timeline{state, Sequence::none};
  LiveTree tree{storage};
  Committer committer{tree, timeline, wal, full, true};
};

TEST_F(CommitPath, NumbersCommitsAndTouchesNoDevice) {
  const EmulatorCounters before = drive->counters();
  EXPECT_EQ(put("k", "one").sequence, Sequence{1});
  EXPECT_EQ(put("k", "two", {.sync = true}).sequence, Sequence{2});
  EXPECT_EQ(drive->counters(), before);
  EXPECT_EQ(wal.appended(), Sequence{2});
}

TEST_F(CommitPath, ASyncedCommitHidesLaterOnesUntilItIsDurable) {
  put("k", "old");
  EXPECT_EQ(put("k", "synced", {.sync = true}).awaits, Sequence{2});
  EXPECT_EQ(put("other", "unsynced").awaits, Sequence{2});
  EXPECT_EQ(visible_value("k"), "old");
  EXPECT_EQ(visible_value("other"), "");
  ASSERT_TRUE(committer.make_durable(Sequence{3}));
  EXPECT_EQ(visible_value("k"), "synced");
  EXPECT_EQ(visible_value("other"), "unsynced");
  EXPECT_EQ(drive->counters().flushes, 1U);
}

TEST_F(CommitPath, AForecastIsVoidOnceASegmentHasLeftTheTree) {
  std::string changes;
  append_change(changes, {}, {"k", "value", Kind::put});
  EXPECT_TRUE(RouteForecast(tree, changes).routes().empty());
  put("k", "one");
  const RouteForecast forecast(tree, changes);
  ASSERT_EQ(forecast.routes().size(), 1U);
  EXPECT_EQ(forecast.routes()[0], &segment());
  segment().damaged = true;
  EXPECT_TRUE(forecast.routes().empty());
  segment().damaged = false;
  tree.close();
  EXPECT_TRUE(forecast.routes().empty());
}

TEST_F(CommitPath, ARefusedCommitLeavesNoTrace) {
  const std::string value(1000, 'v');
  std::uint64_t accepted = 0;
  for (Obstacle obstacle{}; obstacle != Obstacle::wal_lacks_room;) {
    obstacle = put("k", value).obstacle;
    if (obstacle == Obstacle::none) ++accepted;
    ASSERT_TRUE(obstacle != Obstacle::wal_buffer_full || committer.write_wal_buffer());
    ASSERT_LE(accepted * value.size(), kWalBlocks * kBlockSize);
  }
  EXPECT_NE(wal.demand(), 0U);
  EXPECT_EQ(timeline.last(), Sequence{accepted});
  EXPECT_EQ(segment().deltas.count(), accepted);
}

TEST_F(CommitPath, ATransactionLosesOnlyToAWriteThatItRead) {
  committer.with_recent_writes([](RecentWrites& recent, Sequence newest) { recent.open(newest); });
  const Timeline::Registration began(timeline);
  RangeSet reads;
  reads.add("a", "c");
  const Commit terms{.reads = &reads, .read_at = &began.moment()};
  put("c", "outside");
  EXPECT_EQ(put("k", "wins", terms).obstacle, Obstacle::none);
  const Sequence winner = put("b", "inside").sequence;
  const Committer::Attempt lost = put("k", "loses", terms);
  EXPECT_EQ(lost.obstacle, Obstacle::conflict);
  EXPECT_EQ(lost.sequence, winner);
  EXPECT_EQ(visible_value("k"), "wins");
}

TEST_F(CommitPath, OnlyTheHolderOfTheExclusionWrites) {
  {
    const Result<WriterExclusion::Hold> hold = committer.exclusion().acquire();
    EXPECT_EQ(put("k", "v").obstacle, Obstacle::excluded);
    EXPECT_EQ(put("k", "v", {.is_exclusive = true}).obstacle, Obstacle::none);
  }
  EXPECT_EQ(put("k", "v").obstacle, Obstacle::none);
}

// Such a commit would skip the WAL, and be undone with the overhaul after it had succeeded.
TEST_F(CommitPath, NoCommitJoinsAnOverhaulThatClosingCutShort) {
  state.set_overhaul(true);
  EXPECT_EQ(put("k", "v").obstacle, Obstacle::excluded);
  EXPECT_EQ(timeline.last(), Sequence::none);
}

TEST_F(CommitPath, AnUnknownTreeIsLookedUpAgainAfterADrop) {
  const std::array trees{Tree{7}};
  EXPECT_EQ(put("k", "v", {.trees = trees}).obstacle, Obstacle::unknown_tree);
  const std::uint64_t before_drop = committer.tree_generation();
  committer.forget_trees();
  committer.remember_trees(trees, before_drop);
  EXPECT_EQ(put("k", "v", {.trees = trees}).obstacle, Obstacle::unknown_tree);
  committer.remember_trees(trees, committer.tree_generation());
  EXPECT_EQ(put("k", "v", {.trees = trees}).obstacle, Obstacle::none);
}

}  // namespace
}  // namespace deltaleaf::internal

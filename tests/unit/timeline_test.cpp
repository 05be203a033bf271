#include "versions/timeline.h"

#include <gtest/gtest.h>

#include <list>

namespace deltaleaf::internal {
namespace {

constexpr SequenceRange kAll{Sequence::none, Sequence::newest};

class Timelines : public testing::Test {
 protected:
  void commit(std::uint64_t sequence) {
    timeline.set_last(Sequence{sequence});
    timeline.publish(Sequence{sequence});
  }

  StoreState state{false};
  Timeline timeline{state, Sequence{10}};
};

TEST_F(Timelines, ASnapshotSeesOnlyWhatWasPublished) {
  timeline.set_last(Sequence{12});
  timeline.publish(Sequence{11});
  timeline.publish(Sequence{3});
  EXPECT_EQ(Timeline::Registration(timeline).moment().sequence, Sequence{11});
  EXPECT_EQ(timeline.flush_limit(), Sequence{11});
}

TEST_F(Timelines, ASnapshotDoesNotHoldFlushesBack) {
  const Timeline::Registration snapshot(timeline);
  commit(20);
  EXPECT_EQ(timeline.flush_limit(), Sequence{20});
  EXPECT_EQ(timeline.oldest_unpassed(), Sequence{10});
}

TEST_F(Timelines, AHoldDoesUntilItEnds) {
  std::optional<Timeline::Hold> hold(std::in_place, timeline);
  commit(20);
  EXPECT_EQ(timeline.flush_limit(), Sequence{10});
  hold.reset();
  EXPECT_EQ(timeline.flush_limit(), Sequence{20});
}

TEST_F(Timelines, AnOverhaulFlushesWhatReadersCannotSee) {
  state.set_overhaul(true);
  timeline.set_last(Sequence{15});
  EXPECT_EQ(timeline.visible(), Sequence{10});
  EXPECT_EQ(timeline.flush_limit(), Sequence{15});
}

TEST_F(Timelines, AFlushPassesOnlyOlderSnapshots) {
  std::list<Timeline::Registration> snapshots;
  for (const std::uint64_t sequence : {11, 12, 13, 14}) {
    commit(sequence);
    snapshots.emplace_back(timeline);
  }
  timeline.pass_snapshots(Sequence{13});
  EXPECT_EQ(timeline.oldest_unpassed(), Sequence{13});
  EXPECT_EQ(timeline.passed_within(kAll)->first, Sequence{11});
  EXPECT_EQ(timeline.passed_within(kAll)->last, Sequence{12});
  EXPECT_FALSE(timeline.passed_within({Sequence{13}, Sequence::newest}));
  EXPECT_EQ(timeline.open_snapshots(), 4U);
}

TEST_F(Timelines, APassedMomentEndsWithItsLastSnapshot) {
  std::list<Timeline::Registration> snapshots;
  snapshots.emplace_back(timeline);
  snapshots.emplace_back(timeline);
  commit(11);
  timeline.pass_snapshots(Sequence{11});
  snapshots.pop_front();
  EXPECT_TRUE(timeline.passed_within(kAll));
  EXPECT_EQ(timeline.passed_ended(), 0U);
  snapshots.pop_front();
  EXPECT_FALSE(timeline.passed_within(kAll));
  EXPECT_EQ(timeline.passed_ended(), 1U);
  EXPECT_EQ(timeline.open_snapshots(), 0U);
}

}  // namespace
}  // namespace deltaleaf::internal

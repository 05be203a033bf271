#include "versions/timeline.h"

#include <algorithm>

namespace deltaleaf::internal {

// The sequence is read under the shard's latch, and a flush reads its limit before it takes those
// latches. So it either finds the snapshot, or writes nothing that is newer.
Timeline::Registration::Registration(Timeline& timeline)
    : timeline_(timeline), shard_(this_shard()) {
  Shard& shard = timeline.shards_[shard_];
  timeline.clock_.now();
  const std::lock_guard lock(shard.latch);
  ++shard.open;
  moment_.time = timeline.clock_.latest();
  moment_.sequence = timeline.visible();
  moment_.is_snapshot = true;
  older_ = std::exchange(shard.newest, this);
  (older_ != nullptr ? older_->newer_ : shard.oldest) = this;
}

Timeline::Registration::~Registration() {
  // A lock that another thread held at the fork is held for good in the child.
  if (timeline_.state_.in_forked_child()) return;
  {
    Shard& shard = timeline_.shards_[shard_];
    const std::lock_guard lock(shard.latch);
    --shard.open;
    if (!passed_) {
      shard.unlink(*this);
      return;
    }
  }
  const std::lock_guard lock(timeline_.mutex_);
  const auto passed = timeline_.passed_.find(moment_.sequence);
  if (--passed->second.open != 0) return;
  timeline_.passed_.erase(passed);
  timeline_.passed_ended_ += 1;
}

Timeline::Hold::Hold(Timeline& timeline) : timeline_(timeline) {
  const std::lock_guard lock(timeline.mutex_);
  timeline.hold_ = sequence_ = timeline.visible();
}

Timeline::Hold::~Hold() {
  const std::lock_guard lock(timeline_.mutex_);
  timeline_.hold_ = Sequence::newest;
}

void Timeline::Shard::unlink(Registration& snapshot) {
  (snapshot.older_ != nullptr ? snapshot.older_->newer_ : oldest) = snapshot.newer_;
  (snapshot.newer_ != nullptr ? snapshot.newer_->older_ : newest) = snapshot.older_;
}

Sequence Timeline::flush_limit() {
  const std::lock_guard lock(mutex_);
  // In this order, or a commit made just after an overhaul could be taken for a part of it.
  const Sequence applied = last();
  return std::min(state_.in_overhaul() ? applied : visible(), hold_);
}

Sequence Timeline::oldest_unpassed() {
  Sequence oldest = Sequence::newest;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    if (shard.oldest != nullptr) oldest = std::min(oldest, shard.oldest->moment_.sequence);
  }
  return oldest;
}

// The clock comes first, so a snapshot that is not found has a time that is no earlier.
Time Timeline::expiry_horizon() {
  Time horizon = clock_.now();
  const std::lock_guard table_lock(mutex_);
  for (const auto& [sequence, passed] : passed_) horizon = std::min(horizon, passed.earliest);
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    if (shard.oldest != nullptr) horizon = std::min(horizon, shard.oldest->moment_.time);
  }
  return horizon;
}

void Timeline::pass_snapshots(Sequence through) {
  const std::lock_guard table_lock(mutex_);
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    while (shard.oldest != nullptr && shard.oldest->moment_.sequence < through) {
      Registration& snapshot = *shard.oldest;
      Passed& passed = passed_[snapshot.moment_.sequence];
      passed = {passed.open + 1, std::min(passed.earliest, snapshot.moment_.time)};
      snapshot.passed_ = true;
      shard.unlink(snapshot);
    }
  }
}

std::optional<SequenceRange> Timeline::passed_within(SequenceRange range) {
  const std::lock_guard lock(mutex_);
  const auto oldest = passed_.lower_bound(range.first);
  if (oldest == passed_.end() || oldest->first > range.last) return std::nullopt;
  return SequenceRange{oldest->first, std::prev(passed_.upper_bound(range.last))->first};
}

std::uint64_t Timeline::open_snapshots() {
  std::uint64_t open = 0;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    open += shard.open;
  }
  return open;
}

}  // namespace deltaleaf::internal

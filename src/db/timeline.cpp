#include "db/timeline.h"

#include <algorithm>

namespace deltaleaf::internal {

// The sequence is read under the shard's latch, and horizon() reads it before it takes those
// latches. So the flusher either finds the snapshot, or has a horizon no later than it.
Timeline::Registration::Registration(Timeline& timeline)
    : timeline_(timeline), shard_(this_shard()) {
  Shard& shard = timeline.shards_[shard_];
  const std::lock_guard lock(shard.latch);
  ++shard.open;
  moment_.sequence = timeline.visible();
  if (shard.frozen_root && shard.frozen_root->sequence == moment_.sequence) {
    pin_ = shard.frozen_root;
    moment_.pinned.store(&pin_->root, std::memory_order_relaxed);
    return;
  }
  older_ = std::exchange(shard.newest, this);
  (older_ != nullptr ? older_->newer_ : shard.oldest) = this;
}

Timeline::Registration::~Registration() {
  Shard& shard = timeline_.shards_[shard_];
  const std::lock_guard lock(shard.latch);
  --shard.open;
  if (!pin_) shard.unlink(*this);
}

void Timeline::Shard::unlink(Registration& snapshot) {
  (snapshot.older_ != nullptr ? snapshot.older_->newer_ : oldest) = snapshot.newer_;
  (snapshot.newer_ != nullptr ? snapshot.newer_->older_ : newest) = snapshot.older_;
}

Sequence Timeline::oldest_snapshot() {
  Sequence oldest = Sequence::newest;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    if (shard.oldest != nullptr) oldest = std::min(oldest, shard.oldest->moment_.sequence);
  }
  return oldest;
}

Timeline::Horizon Timeline::horizon() {
  const std::lock_guard lock(horizon_mutex_);
  // In this order, or a commit made just after a thaw could be taken for a frozen one.
  const Sequence applied = last();
  const Sequence ready = frozen() ? applied : visible();
  const Sequence held = std::min(oldest_snapshot(), hold_);
  return {std::min(ready, held), held < ready};
}

Sequence Timeline::hold_at_visible() {
  const std::lock_guard lock(horizon_mutex_);
  return hold_ = visible();
}

Sequence Timeline::hold_at_oldest(Sequence at_most) {
  const std::lock_guard lock(horizon_mutex_);
  const Sequence ready = visible();
  return hold_ = std::min({ready, oldest_snapshot(), at_most});
}

void Timeline::release_hold() {
  const std::lock_guard lock(horizon_mutex_);
  hold_ = Sequence::newest;
}

bool Timeline::has_snapshot_through(Sequence sequence) { return oldest_snapshot() <= sequence; }

void Timeline::pin(const std::shared_ptr<const PinnedRoot>& root) {
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    while (shard.oldest != nullptr && shard.oldest->moment_.sequence <= root->sequence) {
      Registration& snapshot = *shard.oldest;
      assert(snapshot.moment_.sequence == root->sequence);
      shard.unlink(snapshot);
      snapshot.pin_ = root;
      snapshot.moment_.pinned.store(&root->root, std::memory_order_release);
    }
  }
}

void Timeline::set_frozen_root(const std::shared_ptr<const PinnedRoot>& root) {
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.latch);
    shard.frozen_root = root;
  }
}

void Timeline::freeze(const std::shared_ptr<const PinnedRoot>& root) {
  set_frozen_root(root);
  pin(root);
  frozen_.store(true, std::memory_order_release);
}

void Timeline::thaw() {
  publish(last());
  frozen_.store(false, std::memory_order_release);
  set_frozen_root(nullptr);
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

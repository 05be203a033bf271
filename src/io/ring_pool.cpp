#include "io/ring_pool.h"

#include <unistd.h>

#include "io/ring.h"

namespace deltaleaf::internal {

RingPool::RingPool(int fd, bool wanted) : fd_(fd), creator_(::getpid()) {
  rings_.reserve(kMaxRings);
  idle_.reserve(kMaxRings);
  usable_ = wanted && add_ring();
}

RingPool::~RingPool() {
  if (::getpid() != creator_) return;  // A forked child shares the rings, and must not alter them.
  for (const std::unique_ptr<Ring>& ring : rings_) ring->release_file();
}

void RingPool::run(int fd, Direction direction, std::span<Transfer> transfers) {
  if (!usable() || ::getpid() != creator_) return;
  if (Ring* ring = borrow()) give_back(ring, ring->run(fd, direction, transfers));
}

Ring* RingPool::borrow() {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && rings_.size() < limit_ && !add_ring()) limit_ = rings_.size();
  // Another file's device may be slow to give one back.
  if (idle_.empty() && fd_ == kAnyFile) return nullptr;
  returned_.wait(lock, [this] { return !idle_.empty() || !usable(); });
  if (!usable()) return nullptr;
  Ring* ring = idle_.back();
  idle_.pop_back();
  return ring;
}

void RingPool::give_back(Ring* ring, bool works) {
  const std::lock_guard lock(mutex_);
  if (works) {
    idle_.push_back(ring);
    returned_.notify_one();
  } else {
    usable_ = false;
    returned_.notify_all();
  }
}

bool RingPool::add_ring() {
  std::unique_ptr<Ring> ring = Ring::create(fd_);
  if (!ring) return false;
  idle_.push_back(ring.get());
  rings_.push_back(std::move(ring));
  return true;
}

}  // namespace deltaleaf::internal

#include "memory/node_cache.h"

#include <mutex>

namespace deltaleaf::internal {
namespace {

// Enough turns for the clock to take every life of an inner node.
constexpr std::size_t kMaxTurns = 6;

}  // namespace

NodeCache::NodeCache(Pool& pool, Reclaimer& reclaimer)
    : pool_(pool),
      reclaimer_(reclaimer),
      slack_(pool.plan().cache_slack),
      buckets_(pool.plan().cache_buckets, pool),
      missed_leaves_(pool, pool.plan().missed_leaves),
      missed_records_(pool, pool.plan().missed_records) {
  pool.set_evictor([this](std::size_t bytes) {
    return reclaimer_.collect() || (evict(bytes) != 0 && reclaimer_.collect());
  });
}

void NodeCache::close() {
  pool_.set_evictor({});
  for (std::atomic<const Node*>& bucket : buckets_) {
    while (bucket.load() != nullptr) unlink(bucket);
  }
  reclaimer_.collect_all();
  release(buckets_);
  missed_leaves_.close();
  missed_records_.close();
}

Shared<const Node> NodeCache::hold(const NodeId& id) const {
  if (bytes_ == 0) return {};
  const Epochs::Guard guard = reclaimer_.protect_memory();
  return Shared<const Node>(peek(id));
}

void NodeCache::insert(const Shared<const Node>& node) {
  if (pool_.spilled() > std::min(slack_, 256 * kKiB) && Pool::is_spill(node.get())) return;
  const std::lock_guard lock(latch_);
  if (peek(node->id_) != nullptr) return;
  std::atomic<const Node*>& bucket = bucket_of(node->id_.address);
  node->lives_.store(1, std::memory_order_relaxed);
  node->next_.store(bucket.load(std::memory_order_relaxed), std::memory_order_relaxed);
  bucket.store(Shared<const Node>(node).leak(), std::memory_order_release);
  bytes_ += Pool::footprint(node.get());
}

void NodeCache::erase(const NodeId& id) {
  if (bytes_ == 0) return;
  const std::lock_guard lock(latch_);
  std::atomic<const Node*>* link = &bucket_of(id.address);
  while (link->load() != nullptr && link->load()->id_ != id) link = &link->load()->next_;
  if (link->load() != nullptr) unlink(*link);
}

void NodeCache::unlink(std::atomic<const Node*>& link) {
  const Node* node = link.load();
  link.store(node->next_.load(), std::memory_order_release);
  bytes_ -= Pool::footprint(node);
  reclaimer_.retire_shared(node);
}

std::size_t NodeCache::evict(std::size_t bytes) {
  const std::lock_guard lock(latch_);
  const std::size_t before = bytes_;
  for (std::size_t step = 0;
       step < kMaxTurns * buckets_.size() && bytes_ != 0 && before - bytes_ < bytes; ++step) {
    hand_ = (hand_ + 1) & (buckets_.size() - 1);
    std::atomic<const Node*>* link = &buckets_[hand_];
    while (const Node* node = link->load()) {
      const std::uint8_t lives = node->lives_.load(std::memory_order_relaxed);
      // One that a cursor holds goes too, and then counts as the cursor's memory. Otherwise every
      // allocation would search a cache of such nodes in vain.
      if (lives == 0 && (node->has_one_owner() || !node->stays_while_held_)) {
        unlink(*link);
        continue;
      }
      if (lives != 0) node->lives_.store(lives - 1, std::memory_order_relaxed);
      link = &node->next_;
    }
  }
  return before - bytes_;
}

bool NodeCache::admits(const LeafRef& leaf) {
  return has_ample_room() || missed_leaves_.repeats(leaf.extent);
}

Admission NodeCache::admits(const LeafRef& leaf, const NodeId& record) {
  if (has_ample_room()) return Admission::leaf;
  if (missed_records_.repeats(record.address)) return Admission::record;
  return missed_leaves_.repeats(leaf.extent) ? Admission::leaf : Admission::nothing;
}

void NodeCache::make_room(std::size_t bytes) {
  if (has_room(bytes)) return;
  reclaimer_.collect();
  const std::size_t wanted = pool_.used() + bytes + slack_;
  if (wanted <= pool_.capacity()) return;
  evict(wanted - pool_.capacity());
  reclaimer_.collect();
  // A reader that was preempted holds things up. Wait for it only once the slack is gone.
  if (pool_.used() + bytes > pool_.capacity()) reclaimer_.collect_all();
}

}  // namespace deltaleaf::internal

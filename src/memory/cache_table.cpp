#include "memory/cache_table.h"

#include <mutex>

namespace deltaleaf::internal {
namespace {

// They outlast more turns of the clock.
constexpr std::uint8_t kLivesOfHighWorth = 4;
constexpr std::size_t kMaxTurns = kLivesOfHighWorth + 2;
constexpr std::size_t kFewestBuckets = 4096;
constexpr std::size_t kBucketsPerNode = 4;

}  // namespace

CacheTable::CacheTable(Pool& pool, Retired& retired)
    : pool_(pool),
      retired_(retired),
      slack_(pool.plan().cache_slack),
      buckets_(pool.plan().cache_buckets, pool),
      buckets_in_use_(std::min(buckets_.size(), kFewestBuckets)),
      missed_leaves_(pool, pool.plan().missed_leaves),
      missed_records_(pool, pool.plan().missed_records) {
  pool.arena().set_evictor([this](std::size_t bytes) {
    return retired_.collect() || (evict(bytes) != 0 && retired_.collect());
  });
}

void CacheTable::close() {
  pool_.arena().set_evictor({});
  {
    // An engine that a refresh has replaced may be leaving just now.
    const std::lock_guard lock(latch_);
    for (std::atomic<const Node*>& bucket : buckets_) {
      while (bucket.load() != nullptr) unlink(bucket);
    }
    release(buckets_);
  }
  retired_.collect_all();
  missed_leaves_.close();
  missed_records_.close();
}

// A few buckets at a time, so that the other stores can use the cache meanwhile.
void CacheTable::remove_store(const Arena::Account& account) {
  constexpr std::size_t kBucketsAtOnce = 256;
  for (std::size_t first = 0; account.cached != 0; first += kBucketsAtOnce) {
    const std::lock_guard lock(latch_);
    // Nodes move only to later buckets, so none is missed.
    const std::size_t end = std::min<std::size_t>(buckets_in_use_, buckets_.size());
    if (first >= end) return;
    for (std::size_t i = first; i < std::min(first + kBucketsAtOnce, end); ++i) {
      std::atomic<const Node*>* link = &buckets_[i];
      while (const Node* node = link->load()) {
        if (&Arena::account_of(node) == &account) {
          unlink(*link);
        } else {
          link = &node->next_;
        }
      }
    }
  }
}

Shared<const Node> CacheTable::hold(Store store, const NodeId& id) const {
  if (bytes_ == 0) return {};
  const Epochs::Guard guard = retired_.protect();
  return Shared<const Node>(peek(store, id));
}

void CacheTable::insert(Store store, const Shared<const Node>& node, Worth worth) {
  if (pool_.spilled() > std::min(slack_, 256 * kKiB) && Pool::is_spill(node.get())) return;
  const std::lock_guard lock(latch_);
  if (peek(store, node->id_) != nullptr) return;
  ++nodes_;
  while (buckets_in_use_ < std::min(kBucketsPerNode * nodes_, buckets_.size()))
    use_another_bucket();
  std::atomic<const Node*>& bucket = bucket_of(store, node->id_.address);
  node->store_ = store;
  node->lives_when_used_ = node->inner_ || worth == Worth::high ? kLivesOfHighWorth : 1;
  node->lives_.store(1, std::memory_order_relaxed);
  node->next_.store(bucket.load(std::memory_order_relaxed), std::memory_order_relaxed);
  bucket.store(Shared<const Node>(node).leak(), std::memory_order_release);
  bytes_ += Pool::footprint(node.get());
  Arena::account_of(node.get()).cached += Pool::footprint(node.get());
}

// Linear hashing. A lookup that meets a node on its way to the new bucket may miss, which costs it
// only a read.
void CacheTable::use_another_bucket() {
  const std::size_t added = buckets_in_use_;
  std::atomic<const Node*>& bucket = buckets_[added];
  std::atomic<const Node*>* link = &buckets_[added - std::bit_floor(added)];
  while (const Node* node = link->load()) {
    if (&bucket_of(node->store_, node->id_.address, added + 1) != &bucket) {
      link = &node->next_;
      continue;
    }
    link->store(node->next_.load(), std::memory_order_release);
    node->next_.store(bucket.load(), std::memory_order_release);
    bucket.store(node, std::memory_order_release);
  }
  buckets_in_use_ = added + 1;
}

void CacheTable::erase(Store store, const NodeId& id) {
  if (bytes_ == 0) return;
  const std::lock_guard lock(latch_);
  std::atomic<const Node*>* link = &bucket_of(store, id.address);
  while (is_other(link->load(), store, id)) link = &link->load()->next_;
  if (link->load() != nullptr) unlink(*link);
}

void CacheTable::unlink(std::atomic<const Node*>& link) {
  const Node* node = link.load();
  link.store(node->next_.load(), std::memory_order_release);
  --nodes_;
  bytes_ -= Pool::footprint(node);
  Arena::account_of(node).cached -= Pool::footprint(node);
  retired_.retire_shared(node);
}

std::size_t CacheTable::evict(std::size_t bytes) {
  const std::lock_guard lock(latch_);
  const std::size_t before = bytes_;
  for (std::size_t step = 0;
       step < kMaxTurns * buckets_in_use_ && bytes_ != 0 && before - bytes_ < bytes; ++step) {
    if (++hand_ == buckets_in_use_) hand_ = 0;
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

void CacheTable::make_room(std::size_t bytes) {
  if (has_room(bytes)) return;
  retired_.collect();
  const std::size_t wanted = pool_.used() + bytes + slack_;
  if (wanted <= pool_.capacity()) return;
  evict(wanted - pool_.capacity());
  retired_.collect();
  // A reader that was preempted holds things up. Wait for it only once the slack is gone.
  if (pool_.used() + bytes > pool_.capacity()) retired_.collect_all();
}

}  // namespace deltaleaf::internal

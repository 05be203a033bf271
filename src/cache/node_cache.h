#pragma once

#include <atomic>
#include <span>

#include "base/latch.h"
#include "base/pool.h"
#include "cache/node.h"
#include "cache/recent_misses.h"
#include "cache/reclaimer.h"

namespace deltaleaf::internal {

enum class Admission : std::uint8_t { nothing, record, leaf };

/// Nodes by their exact reference. Lookups take no lock. The cache fills whatever memory is unused,
/// and gives it back, by the clock algorithm, to whoever allocates.
class NodeCache {
 public:
  NodeCache(Pool& pool, Reclaimer& reclaimer);
  NodeCache(const NodeCache&) = delete;
  NodeCache& operator=(const NodeCache&) = delete;
  ~NodeCache();

  /// The node lasts as long as the caller's memory guard.
  [[nodiscard]] const Node* find(const NodeId& id) const {
    const Node* node = peek(id);
    if (node != nullptr) {
      // Inner nodes save far more reads for their size, so they outlast more turns of the clock.
      const std::uint8_t lives = node->inner_ ? 4 : 1;
      if (node->lives_.load(std::memory_order_relaxed) != lives) {
        node->lives_.store(lives, std::memory_order_relaxed);
      }
    }
    return node;
  }
  /// Takes its own guard, and does not count as a use.
  [[nodiscard]] Shared<const Node> hold(const NodeId& id) const;

  /// `node` must be new. It is left out if the cache has its like, or if memory is overdrawn.
  void insert(const Shared<const Node>& node);
  void erase(const NodeId& id);

  /// Whether a leaf that missed deserves a place: if there is ample room, or it missed not long
  /// ago. So data that is read once does not push out the hot set.
  bool admits(const LeafRef& leaf);
  /// The same for a lookup. A key that misses again earns a place for its record alone, since its
  /// neighbours may well be cold.
  Admission admits(const LeafRef& leaf, const NodeId& record);
  [[nodiscard]] bool has_room(std::size_t bytes) const {
    return pool_.used() + bytes + slack_ <= pool_.capacity();
  }
  /// Evicts until has_room(), and waits for that memory. The caller must hold no memory guard.
  void make_room(std::size_t bytes);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  // A full pool still has free bytes, in holes too small to use, and readers take some in passing.
  [[nodiscard]] bool has_ample_room() const { return has_room(pool_.capacity() / 4); }
  [[nodiscard]] std::atomic<const Node*>& bucket_of(Address address) const {
    return buckets_[scatter(number(address)) & (buckets_.size() - 1)];
  }
  [[nodiscard]] const Node* peek(const NodeId& id) const {
    const Node* node = bucket_of(id.address).load(std::memory_order_acquire);
    while (node != nullptr && node->id_ != id) node = node->next_.load(std::memory_order_acquire);
    return node;
  }
  /// Returns the bytes that will be free once readers have left.
  std::size_t evict(std::size_t bytes);
  void unlink(std::atomic<const Node*>& link);

  Pool& pool_;
  Reclaimer& reclaimer_;
  // Left free for those who allocate under a latch or a guard, and cannot wait for an eviction.
  const std::size_t slack_;
  mutable PoolVector<std::atomic<const Node*>> buckets_;
  RecentMisses missed_leaves_;
  RecentMisses missed_records_;

  alignas(kCacheLine) Latch latch_;
  std::size_t hand_ = 0;
  Published<std::size_t> bytes_;
};

}  // namespace deltaleaf::internal

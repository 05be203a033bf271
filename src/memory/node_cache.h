#pragma once

#include <atomic>
#include <span>

#include "base/latch.h"
#include "memory/node.h"
#include "memory/pool.h"
#include "memory/recent_misses.h"
#include "memory/reclaimer.h"

namespace deltaleaf::internal {

enum class Admission : std::uint8_t { nothing, record, leaf };

/// Nodes by their exact reference. Lookups take no lock. The cache fills whatever memory is unused,
/// and gives it back, by the clock algorithm, to whoever allocates.
class NodeCache {
 public:
  NodeCache(Pool& pool, Reclaimer& reclaimer);
  NodeCache(const NodeCache&) = delete;
  NodeCache& operator=(const NodeCache&) = delete;
  ~NodeCache() { close(); }

  /// Frees everything. Nobody may be using it, and nobody may afterwards.
  void close();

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
  /// Keeps a node from being evicted for as long as someone else holds it.
  static void keep_while_held(const Node& node) { node.stays_while_held_ = true; }

  /// Whether a leaf that missed deserves a place: if there is ample room, or it missed not long
  /// ago. So data that is read once does not push out the hot set.
  bool admits(const LeafRef& leaf);
  bool admits(const DeltaBlockRef& block) {
    return has_ample_room() || missed_leaves_.repeats(block.address);
  }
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
  [[nodiscard]] bool has_ample_room() const { return has_room(pool_.plan().ample_room); }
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
  const std::size_t slack_;
  mutable PoolVector<std::atomic<const Node*>> buckets_;
  RecentMisses missed_leaves_;
  RecentMisses missed_records_;

  alignas(kCacheLine) Latch<Rank::cache> latch_;
  // The latch guards these, and changes of the buckets.
  std::size_t hand_ = 0;
  Published<std::size_t> bytes_;
};

}  // namespace deltaleaf::internal

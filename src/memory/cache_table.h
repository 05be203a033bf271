#pragma once

#include <atomic>
#include <bit>
#include <span>

#include "base/latch.h"
#include "base/prefetch.h"
#include "memory/node.h"
#include "memory/pool.h"
#include "memory/recent_misses.h"
#include "memory/reclaimer.h"

namespace deltaleaf::internal {

/// How many reads a node saves for its size. That of an inner node is always high.
enum class Worth : std::uint8_t { usual, high };

/// Nodes by their store and their exact reference. Lookups take no lock. The cache fills whatever
/// memory is unused, and gives it back, by the clock algorithm, to whoever allocates.
class CacheTable {
 public:
  using Store = std::uint32_t;

  CacheTable(Pool& pool, Retired& retired);
  CacheTable(const CacheTable&) = delete;
  CacheTable& operator=(const CacheTable&) = delete;
  ~CacheTable() { close(); }

  Store add_store() { return stores_++; }
  /// Drops the nodes of the store that has this account.
  void remove_store(const Arena::Account& account);
  /// Frees everything. Nobody may be using it, and nobody may afterwards.
  void close();

  /// The node lasts as long as the caller's memory guard. So many of its first bytes are fetched
  /// while its id is compared.
  [[nodiscard]] const Node* find(Store store, const NodeId& id, std::size_t wanted_bytes) const {
    const Node* node = peek(store, id, wanted_bytes);
    if (node != nullptr && node->lives_.load(std::memory_order_relaxed) != node->lives_when_used_) {
      node->lives_.store(node->lives_when_used_, std::memory_order_relaxed);
    }
    return node;
  }
  /// Takes its own guard, and does not count as a use.
  [[nodiscard]] Shared<const Node> hold(Store store, const NodeId& id) const;

  /// `node` must be new. It is left out if the cache has its like, or if memory is overdrawn.
  void insert(Store store, const Shared<const Node>& node, Worth worth);
  void erase(Store store, const NodeId& id);
  static void keep_while_held(const Node& node) { node.stays_while_held_ = true; }

  /// These note a miss, and tell whether the same one came not long ago.
  bool leaf_misses_again(Store store, Address leaf) {
    return missed_leaves_.repeats(salted(store, leaf));
  }
  bool record_misses_again(Store store, Address record) {
    return missed_records_.repeats(salted(store, record));
  }
  // A full pool still has free bytes, in holes too small to use, and readers take some in passing.
  [[nodiscard]] bool has_ample_room() const {
    return has_room(pool_.plan().ample_room) && pool_.arena().has_hole(BudgetPlan::kWindowSize);
  }
  [[nodiscard]] bool has_room(std::size_t bytes) const {
    return pool_.used() + bytes + slack_ <= pool_.capacity();
  }
  /// Evicts until has_room(), and waits for that memory. The caller must hold no memory guard.
  void make_room(std::size_t bytes);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static Address salted(Store store, Address address) {
    return address + store * std::uint64_t{0x9e3779b97f4a7c15};
  }
  [[nodiscard]] std::atomic<const Node*>& bucket_of(Store store, Address address) const {
    return bucket_of(store, address, buckets_in_use_);
  }
  [[nodiscard]] std::atomic<const Node*>& bucket_of(Store store, Address address,
                                                    std::size_t in_use) const {
    const std::size_t mask = std::bit_ceil(in_use) - 1;
    const std::size_t index = scatter(number(salted(store, address))) & mask;
    return buckets_[index & mask >> (index < in_use ? 0 : 1)];
  }
  static bool is_other(const Node* node, Store store, const NodeId& id) {
    return node != nullptr && (node->id_ != id || node->store_ != store);
  }
  [[nodiscard]] const Node* peek(Store store, const NodeId& id,
                                 std::size_t wanted_bytes = 0) const {
    const Node* node = bucket_of(store, id.address).load(std::memory_order_acquire);
    for (; node != nullptr; node = node->next_.load(std::memory_order_acquire)) {
      prefetch(node, wanted_bytes);
      if (!is_other(node, store, id)) break;
    }
    return node;
  }
  void use_another_bucket();
  /// Returns the bytes that will be free once readers have left.
  std::size_t evict(std::size_t bytes);
  void unlink(std::atomic<const Node*>& link);

  Pool& pool_;
  Retired& retired_;
  std::atomic<Store> stores_{0};
  const std::size_t slack_;
  mutable PoolVector<std::atomic<const Node*>> buckets_;
  // It follows the nodes, since a sparse table would miss in the CPU's caches.
  Published<std::size_t> buckets_in_use_;
  RecentMisses missed_leaves_;
  RecentMisses missed_records_;

  alignas(kCacheLine) Latch<Rank::cache> latch_;
  // The latch guards these, and changes of the buckets.
  std::size_t hand_ = 0;
  std::size_t nodes_ = 0;
  Published<std::size_t> bytes_;
};

}  // namespace deltaleaf::internal

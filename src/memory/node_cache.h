#pragma once

#include "memory/cache_table.h"

namespace deltaleaf::internal {

enum class Admission : std::uint8_t { nothing, record, leaf };

/// One store's part of a CacheTable, whose comments hold here too, and what it lets in.
class NodeCache {
 public:
  NodeCache(CacheTable& table, const Pool& pool)
      : table_(table), store_(table.add_store()), account_(pool.account()) {}
  NodeCache(const NodeCache&) = delete;
  NodeCache& operator=(const NodeCache&) = delete;
  ~NodeCache() { close(); }

  /// Nobody may be using it, and nobody may afterwards.
  void close() { table_.remove_store(account_); }

  [[nodiscard]] const Node* find(const NodeId& id, std::size_t wanted_bytes = 0) const {
    return table_.find(store_, id, wanted_bytes);
  }
  [[nodiscard]] Shared<const Node> hold(const NodeId& id) const { return table_.hold(store_, id); }
  void insert(const Shared<const Node>& node, Worth worth = Worth::usual) {
    table_.insert(store_, node, worth);
  }
  void erase(const NodeId& id) { table_.erase(store_, id); }
  /// Keeps a node from being evicted for as long as someone else holds it.
  static void keep_while_held(const Node& node) { CacheTable::keep_while_held(node); }

  /// Whether a leaf that missed deserves a place: if there is ample room, or it missed not long
  /// ago. So data that is read once does not push out the hot set.
  bool admits(const LeafRef& leaf) { return admits(leaf.extent); }
  bool admits(const DeltaBlockRef& block) { return admits(block.address); }
  bool admits(const NodeId& slice) { return admits(slice.address); }
  /// The same for a lookup. A key that misses again earns a place for its record alone, since its
  /// neighbours may well be cold.
  Admission admits(const LeafRef& leaf, const NodeId& record) {
    if (table_.has_ample_room()) return Admission::leaf;
    if (table_.record_misses_again(store_, record.address)) return Admission::record;
    return table_.leaf_misses_again(store_, leaf.extent) ? Admission::leaf : Admission::nothing;
  }

  // These are of all the stores in the table.

  [[nodiscard]] bool has_ample_room() const { return table_.has_ample_room(); }
  [[nodiscard]] bool has_room(std::size_t bytes) const { return table_.has_room(bytes); }
  void make_room(std::size_t bytes) { table_.make_room(bytes); }
  [[nodiscard]] std::size_t bytes() const { return table_.bytes(); }

 private:
  bool admits(Address address) {
    return table_.has_ample_room() || table_.leaf_misses_again(store_, address);
  }

  CacheTable& table_;
  const CacheTable::Store store_;
  const Arena::Account& account_;
};

}  // namespace deltaleaf::internal

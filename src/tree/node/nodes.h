#pragma once

#include <span>
#include <vector>

#include "format/inner_node.h"
#include "memory/node_cache.h"
#include "space/disk.h"
#include "space/large_value_writer.h"
#include "space/space.h"

namespace deltaleaf::internal {

/// The layers below the tree.
struct Storage {
  Geometry geometry;
  StoreState& state;
  Pool& pool;
  Disk& disk;
  Space& space;
  Reclaimer& reclaimer;
  NodeCache& cache;

  [[nodiscard]] LargeValueTarget for_large_values() const {
    return {disk, space, pool, geometry.compression};
  }
};

/// The keys k with lower <= k < upper. An empty `upper` is no bound: no stored key is empty.
struct Fences {
  std::string_view lower;
  std::string_view upper;

  [[nodiscard]] bool below_upper(std::string_view key) const {
    return upper.empty() || compare(key, upper) < 0;
  }
  [[nodiscard]] bool contains(std::string_view key) const {
    return compare(lower, key) <= 0 && below_upper(key);
  }
  [[nodiscard]] bool overlaps(Fences other) const {
    return below_upper(other.lower) && other.below_upper(lower);
  }
  [[nodiscard]] bool covers(Fences inner) const {
    return compare(lower, inner.lower) <= 0 &&
           (upper.empty() || (!inner.upper.empty() && compare(inner.upper, upper) <= 0));
  }
  /// Those of a child, if these are `node`'s.
  [[nodiscard]] Fences of_child(const Node& node, std::size_t index) const {
    const Records records = node.records();
    return {index == 0 ? lower : records.key(index),
            index + 1 == records.size() ? upper : records.key(index + 1)};
  }
};

/// Stored keys in the user's terms, for messages. The second starts with a space.
std::string describe_key(std::string_view stored);
std::string describe(Fences fences);

Result<Shared<const Node>> open_inner_node(const Storage& storage, std::string_view block,
                                           const NodeRef& ref, unsigned level);
/// Reads and checks an inner node, past the cache.
Result<Shared<const Node>> read_inner_node(const Storage& storage, const NodeRef& ref,
                                           unsigned level);

template <class Ref>
Shared<const Node> make_inner_node(Pool& pool, const NodeId& id,
                                   std::span<const Entry<Ref>> entries);

/// The separators point into `node`. The first is `lower`, the node's own fence.
template <class Ref>
std::vector<Entry<Ref>> entries_of(const Node& node, std::string_view lower) {
  std::vector<Entry<Ref>> entries;
  entries.reserve(node.size());
  for (std::size_t i = 0; i < node.size(); ++i) {
    entries.push_back({i == 0 ? lower : node.records().key(i), node.child<Ref>(i)});
  }
  return entries;
}

/// Writes an inner node to a newly claimed block.
template <class Ref>
Result<NodeRef> write_inner_node(const Storage& storage, unsigned level,
                                 std::span<const Entry<Ref>> entries);

/// The bytes that a node of these entries takes, at most.
template <class Ref>
std::size_t node_size(std::span<const Entry<Ref>> entries) {
  std::size_t size = 0;
  for (const Entry<Ref>& entry : entries) {
    size += entry_size(&entry == entries.data() ? Entry<Ref>{{}, entry.ref} : entry);
  }
  return size;
}

/// One node's worth of entries, or else parts of like size that leave their nodes room to grow.
template <class Ref>
std::vector<std::span<const Entry<Ref>>> split_into_nodes(std::span<const Entry<Ref>> entries);

}  // namespace deltaleaf::internal

#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/checksum.h"
#include "base/head_search.h"
#include "base/shared.h"
#include "format/child_ref.h"
#include "format/twig_log.h"
#include "memory/pool.h"
#include "memory/reclaimer.h"
#include "memory/records.h"

namespace deltaleaf::internal {

/// The exact reference that a node was loaded by. A leaf with a longer log is another node.
struct NodeId {
  Address address = Address::none;
  std::uint32_t checksum = 0;
  std::uint32_t log_checksum = 0;

  static NodeId of(const LeafRef& ref) {
    return {ref.extent, ref.page_checksum, ref.open_checksum};
  }
  /// For one record of a leaf. No node has such an address, but another key's may be the same. The
  /// id outlasts appends of other keys to the log, if the filter can tell.
  static NodeId of(const LeafRef& ref, std::string_view key) {
    const std::uint64_t mark = (checksum64(key) | 1) * kMaxBlocks;
    return {ref.extent + mark, ref.page_checksum,
            ref.log_keys.may_hold(key) ? ref.open_checksum : 0};
  }
  /// For the filters of a leaf's log and page, and for the slice of its page that starts at a
  /// frame. The marks of records are odd.
  static NodeId of_log_filter(const LeafRef& ref) { return of(ref).marked(2); }
  static NodeId of_page_filter(const LeafRef& ref) {
    return NodeId{ref.extent, ref.page_checksum, 0}.marked(4);
  }
  static NodeId of_slice(const LeafRef& ref, std::size_t frame) {
    return of(ref).marked(6 + 2 * frame);
  }
  [[nodiscard]] NodeId marked(std::uint64_t mark) const {
    return {address + mark * kMaxBlocks, checksum, log_checksum};
  }
  /// For the fact that the leaf lacks that record.
  [[nodiscard]] NodeId absent() const { return {address, checksum, ~log_checksum}; }
  static NodeId of(const NodeRef& ref) { return {ref.address, ref.checksum, ref.bytes}; }
  static NodeId of_summary(const NodeRef& twig) {
    return {twig.summary_block(0), twig.log.open_checksum, twig.log.delta_blocks};
  }
  static NodeId of(const DeltaBlockRef& ref) { return {ref.address, ref.checksum, ref.bytes}; }
  friend bool operator==(const NodeId&, const NodeId&) = default;
};

/// A leaf with its log folded in, one record of a leaf, a block of a twig's log, or an inner node,
/// ready to be searched. It never changes. An inner node's values are its child references, and its
/// first key is empty.
///
/// One allocation holds: this, the keys' common prefix, the last head of each group of heads, the
/// heads (four bytes of each key past the prefix), the slots, and the records. A node of one record
/// has no heads.
class Node : public Pooled, public RefCounted, public Retirable {
 public:
  struct Position {
    /// Of the first key that is not below the one sought.
    std::size_t index;
    bool exact;
  };

  static Shared<const Node> create(Pool& pool, const NodeId& id, const Records& records, bool inner,
                                   Stay stay = Stay::lasting);

  /// How much of the start of a node with so many records is worth fetching before a search. Past
  /// some hundreds, the few heads that it needs cost less than all of them.
  static std::size_t search_bytes(std::size_t records) {
    constexpr std::size_t kMostRecords = 320;
    constexpr std::size_t kBytesPerRecord = sizeof(std::uint32_t) + sizeof(std::uint16_t);
    return sizeof(Node) + 2 * kCacheLine +
           (records <= kMostRecords ? kBytesPerRecord * records : records / 4);
  }

  [[nodiscard]] const NodeId& id() const { return id_; }
  [[nodiscard]] bool is_inner() const { return inner_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Records records() const {
    return {reinterpret_cast<const char*>(slots() + size_ + 1), slots(), size_};
  }

  [[nodiscard]] Position search(std::string_view key) const;

  /// The child that `key` belongs to, or with `just_below`, the one that the keys below it do.
  [[nodiscard]] std::size_t child_for(std::string_view key, bool just_below = false) const {
    const Position position = search(key);
    return position.index - (position.index == 0 || (position.exact && !just_below) ? 0 : 1);
  }

  template <class Ref>
  [[nodiscard]] Ref child(std::size_t index) const {
    return load<Ref>(records().start_of(index + 1) - sizeof(Ref));
  }

 private:
  friend class CacheTable;

  Node(const NodeId& id, std::size_t size, std::size_t prefix_size, bool inner);

  static std::size_t groups_for(std::size_t size) {
    return size <= 1 ? 0 : divide_up(size, kHeadsPerGroup);
  }
  [[nodiscard]] std::size_t groups() const { return groups_for(size_); }
  [[nodiscard]] std::size_t hint_groups() const { return divide_up(groups(), kHeadsPerGroup); }
  [[nodiscard]] const char* prefix() const { return reinterpret_cast<const char*>(this + 1); }
  [[nodiscard]] const std::uint32_t* hints() const {
    return reinterpret_cast<const std::uint32_t*>(prefix() + round_up(prefix_size_, 4));
  }
  [[nodiscard]] const std::uint32_t* heads() const {
    return hints() + hint_groups() * kHeadsPerGroup;
  }
  [[nodiscard]] const std::uint16_t* slots() const {
    return reinterpret_cast<const std::uint16_t*>(heads() + groups() * kHeadsPerGroup);
  }
  [[nodiscard]] std::size_t heads_below(std::uint32_t head) const;

  std::uint16_t size_;
  std::uint16_t prefix_size_;
  NodeId id_;
  CountBelow count_below_;
  // The cache's.
  mutable std::atomic<const Node*> next_{nullptr};
  mutable std::atomic<std::uint8_t> lives_{0};
  mutable std::uint8_t lives_when_used_ = 0;
  mutable std::atomic<bool> stays_while_held_{false};
  bool inner_;
  mutable std::uint32_t store_ = 0;
};

}  // namespace deltaleaf::internal

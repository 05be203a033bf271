#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "base/latch.h"
#include "format/superblock.h"
#include "tree/flush_queue.h"
#include "tree/live_nodes.h"

namespace deltaleaf::internal {

/// The tree as it is now: the stored nodes, and over them the branches and segments that writers
/// have touched. Readers take no lock. Every change is made under one latch, which also puts the
/// commits in order.
class LiveTree {
 public:
  /// The segment on one side of another, under the same branch.
  struct Siblings {
    Segment* left = nullptr;
    Segment* right = nullptr;
  };

  explicit LiveTree(const Storage& storage);
  LiveTree(const LiveTree&) = delete;
  LiveTree& operator=(const LiveTree&) = delete;
  ~LiveTree();

  [[nodiscard]] const Storage& storage() const { return storage_; }
  /// For readers, under a memory guard.
  [[nodiscard]] const Branch& root() const { return *root_.load(std::memory_order_acquire); }
  /// The memory of the branches and segments, without their deltas, and the twigs' part of that.
  [[nodiscard]] std::size_t node_bytes() const { return node_bytes_; }
  [[nodiscard]] std::size_t unwritten_twig_bytes() const { return unwritten_twig_bytes_; }

  Latch& latch() { return latch_; }
  FlushQueue& queue() { return queue_; }
  [[nodiscard]] const FlushQueue& queue() const { return queue_; }

  // The caller holds the latch.

  /// Reads the branches on the way if they are not in memory yet.
  Result<Segment*> segment_for(std::string_view key);
  Result<Siblings> siblings_of(const Segment& segment);

  /// `key` is the whole stored key. True if the queue's totals changed.
  bool append(Segment& segment, Sequence sequence, Record delta) {
    delta.key = after(delta.key, segment.prefix().size());
    if (delta.kind == Kind::remove) ++segment.removes;
    if (segment.deltas.append(storage_.pool, sequence, delta) == 0) return false;
    queue_.update(segment);
    return true;
  }
  /// Keeps a changed leaf in memory until its segment is flushed.
  void hold_leaf(Segment& segment, Shared<const Node> leaf);

  /// Puts `fresh` in the place of `old`, adjacent segments of one branch, which it retires. Adds
  /// the blocks of the nodes that this outdates to `released`.
  void replace(std::span<Segment* const> old, std::span<Segment* const> fresh,
               std::vector<Run>& released);
  /// Counts the leaves that a flush made and dropped.
  void count_leaves(std::int64_t leaves, std::int64_t page_bytes);
  /// The newest commit that any leaf holds.
  [[nodiscard]] Sequence newest_flushed() const { return newest_flushed_; }
  [[nodiscard]] TreeRoot stored_root() const;

  // No flush may be under way, and the caller does not hold the latch.

  /// Writes every changed inner node, so that the root describes the leaves as they are now. Then
  /// it drops the segments and branches that have nothing pending.
  Result<TreeRoot> write_out();
  /// Drops all that is in memory, pending deltas too, and continues from `root`.
  void reset(const TreeRoot& root, Shared<const Node> node);
  std::vector<LargeValueRef> pending_large_values();
  /// The root's node, for reset().
  Result<Shared<const Node>> read_root(const TreeRoot& root) const;

 private:
  struct Step {
    Branch* branch;
    std::size_t index;
    Fences fences;
  };
  struct Children {
    std::vector<Entry<NodeRef>> entries;
    std::vector<LiveNode*> live;

    void splice(std::size_t first, std::size_t count, const Children& replacement);
  };

  Result<LiveNode*> load_child(Branch& branch, std::size_t index, Fences fences);
  [[nodiscard]] std::vector<Step> path_to(std::string_view key) const;
  static Children children_of(const Branch& branch, std::string_view lower);
  Branch* make_branch(unsigned level, const NodeRef& ref, std::span<const Entry<NodeRef>> entries,
                      std::span<LiveNode* const> live);
  Children make_branches(unsigned level, const Children& children);
  void rebuild(std::vector<Step> path, std::size_t count, Children replacement,
               std::vector<Run>& released);
  bool absorb_sibling(Step& parent, Children& children, std::vector<Branch*>& outdated);
  void set_root(Children children, unsigned level);

  Status write_branch(Branch& branch);
  Status write_twig(Segment& segment);
  Branch* prune(Branch& branch, bool is_root, std::vector<Branch*>& branches,
                std::vector<Segment*>& segments);

  void adopt(const Segment& segment);
  void retire(Segment& segment);
  void retire(Branch& branch);
  void retire_subtree(Branch& branch);
  void release(NodeRef& ref, std::vector<Run>& released) const;

  const Storage storage_;
  alignas(kCacheLine) std::atomic<Branch*> root_{nullptr};
  alignas(kCacheLine) Latch latch_;
  alignas(kCacheLine) FlushQueue queue_;
  Sequence newest_flushed_ = Sequence::none;
  std::uint64_t leaves_ = 0;
  std::uint64_t page_bytes_ = 0;
  Published<std::size_t> node_bytes_;
  Published<std::size_t> unwritten_twig_bytes_;
};

}  // namespace deltaleaf::internal

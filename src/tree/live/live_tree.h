#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "base/latch.h"
#include "format/superblock.h"
#include "tree/live/drain_requests.h"
#include "tree/live/flush_queue.h"
#include "tree/live/live_nodes.h"
#include "tree/live/tree_rules.h"

namespace deltaleaf::internal {

using CommitLatch = Latch<Rank::commit>;

/// The tree as it is now: the stored nodes, and over them the branches and segments that writers
/// have touched. Readers walk it without a lock. Every change is made under the commit latch.
class LiveTree {
 public:
  /// A branch on the way to a key, the child that the way takes, and the branch's own fences.
  struct Step {
    Branch* branch;
    std::size_t index;
    Fences fences;
  };
  /// The segment on one side of another, under the same branch.
  struct Siblings {
    Segment* left = nullptr;
    Segment* right = nullptr;
  };
  /// The tree at one moment, pending deltas included, for an overhaul to go back to.
  struct Saved {
    /// Copies, the root first.
    std::vector<std::unique_ptr<Branch>> branches;
    std::vector<Segment*> segments;
    TreeRoot root;
    Sequence newest_flushed = Sequence::none;
  };

  explicit LiveTree(const Storage& storage) : storage_(storage), queue_(storage.pool) {}
  LiveTree(const LiveTree&) = delete;
  LiveTree& operator=(const LiveTree&) = delete;
  ~LiveTree() { close(); }

  [[nodiscard]] const Storage& storage() const { return storage_; }
  /// For readers, under a memory guard.
  [[nodiscard]] const Branch& root() const { return *root_.load(std::memory_order_acquire); }
  /// Under a memory guard. Null if `key` has none in memory.
  [[nodiscard]] Segment* find_segment(std::string_view key) const {
    LiveNode* node = root_.load(std::memory_order_acquire);
    for (unsigned level = 2; node != nullptr && level > 1;) {
      const auto* branch = static_cast<const Branch*>(node);
      level = branch->level();
      node = branch->child(branch->node().child_for(key));
    }
    return static_cast<Segment*>(node);
  }
  /// A segment that was found after this was read is in the tree for as long as it stays the same.
  [[nodiscard]] std::uint64_t segments_retired() const { return segments_retired_; }
  /// The memory of the branches and segments, without their deltas, and the twigs' part of that.
  [[nodiscard]] std::size_t node_bytes() const { return node_bytes_; }
  [[nodiscard]] std::size_t unwritten_twig_bytes() const { return unwritten_twig_bytes_; }

  [[nodiscard]] std::size_t branch_bytes() const { return branch_bytes_; }
  CommitLatch& latch() { return latch_; }
  FlushQueue& queue() { return queue_; }
  [[nodiscard]] const FlushQueue& queue() const { return queue_; }

  /// Set by a reader that has marked a segment as emptied, and cleared by whoever finds none.
  std::atomic<bool> has_emptied_segment{false};
  DrainRequests drain_requests;
  TreeRules rules;
  /// Until then, operands that are still in the WAL may need records that have expired since.
  Published<bool> is_recovered;
  /// The bytes of the records in the leaves' pages.
  [[nodiscard]] std::uint64_t page_bytes() const { return page_bytes_; }

  // The caller does not hold the latch.

  Status open(const TreeRoot& root);
  /// Frees everything. Nobody may be using the tree.
  void close();
  /// Reads the branches above `key` that are not in memory.
  Status load_path(std::string_view key);
  /// The same for a range. It gives how many twigs that has, and stops once they pass `most`.
  Result<std::size_t> load_paths(Fences range, std::size_t most = SIZE_MAX);
  /// The same for the branches beside those, so that one that has become small can join them.
  void load_neighbours(std::string_view key);
  /// Where at most so many twigs end, from that of `key` on. Empty after the last.
  Result<std::string> end_of_twigs(std::string_view key, std::size_t most);

  /// No flush may be under way for these, and nothing may be appended to a saved segment.
  Saved save();
  void restore(Saved saved);
  void forget(const Saved& saved);

  // The caller holds the latch.

  /// Null if load_path() must come first.
  Segment* segment_for(std::string_view key) {
    if (Segment* segment = find_segment(key)) [[likely]] {
      return segment;
    }
    const std::vector<Step> path = path_to(key);
    if (path.empty() || path.back().branch->level() > 1) return nullptr;
    return &segment_at(path.back(), path.back().index);
  }
  Siblings siblings_of(const Segment& segment);
  /// As far down as the branches are in memory.
  [[nodiscard]] std::vector<Step> path_to(std::string_view key) const;

  /// `key` is the whole stored key. True if the queue's totals changed.
  bool append(Segment& segment, Sequence sequence, Record delta) {
    delta.key = after(delta.key, segment.prefix().size());
    if (segment.append(storage_.pool, sequence, delta) == 0) return false;
    queue_.update(segment);
    return true;
  }

  void append_range(Segment& segment, Sequence sequence, Fences range);
  /// Keeps a changed leaf in memory until its segment is flushed.
  void hold_leaf(Segment& segment, Shared<const Node> leaf);
  template <class Visit>
  void for_each_pending_large_value(Visit visit) const {
    queue_.for_each([&](const Segment& segment) {
      DeltaBuffer::Reader reader(segment.deltas);
      for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
        for_each_large_value(delta.record, visit);
      }
    });
  }

  /// Counts the leaves that a flush made and dropped.
  void count_leaves(std::int64_t leaves, std::int64_t page_bytes);
  /// The newest commit that any leaf holds.
  [[nodiscard]] Sequence newest_flushed() const { return newest_flushed_; }
  [[nodiscard]] TreeRoot stored_root() const;

  // For those who change its shape, under the latch. A node is adopted as it enters the tree, and
  // retired once it has left.

  Branch& changeable_root() { return *root_.load(std::memory_order_acquire); }
  void set_root(Branch* root) { root_.store(root, std::memory_order_release); }
  Branch* adopt(std::unique_ptr<Branch> branch);
  Segment* adopt(Shared<Segment> segment);
  void retire(Branch& branch);
  void retire(Segment& segment);
  void twig_written(Segment& segment, const NodeRef& ref);

 private:
  Segment& segment_at(const Step& step, std::size_t index);
  Branch* copy_into(Saved& saved, const Branch& branch);
  void enter(Segment& segment);
  void retire_subtree(Branch& branch);

  const Storage storage_;
  alignas(kCacheLine) std::atomic<Branch*> root_{nullptr};
  Published<std::uint64_t> segments_retired_;
  alignas(kCacheLine) CommitLatch latch_;
  // The latch guards the rest.
  alignas(kCacheLine) FlushQueue queue_;
  Sequence newest_flushed_ = Sequence::none;
  std::uint64_t leaves_ = 0;
  Published<std::uint64_t> page_bytes_;
  Published<std::size_t> node_bytes_;
  Published<std::size_t> unwritten_twig_bytes_;
  Published<std::size_t> branch_bytes_;
};

}  // namespace deltaleaf::internal

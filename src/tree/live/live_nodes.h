#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "memory/node.h"
#include "memory/pool.h"
#include "tree/delta/delta_buffer.h"
#include "tree/delta/delta_index.h"
#include "tree/node/nodes.h"

// The part of the tree that writers have touched lives in memory, over the stored one. Readers walk
// it under a memory guard, and leave it for stored nodes wherever a child is null.

namespace deltaleaf::internal {

struct LiveNode : Pooled, Retirable {
  /// Where the node is stored. Without an address it has changed, or is an empty twig.
  NodeRef ref;
};

/// A twig, the lowest inner node, with the pending deltas of its leaves. A flush replaces the whole
/// segment, so a reader always has deltas and child references that belong together.
class Segment : public LiveNode, public RefCounted {
 public:
  /// `twig` is given for one that is not stored yet.
  static Shared<Segment> create(Pool& pool, Fences fences, const NodeRef& ref,
                                Shared<const Node> twig = {});
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  [[nodiscard]] Fences fences() const {
    const char* keys = reinterpret_cast<const char*>(this + 1);
    return {{keys, lower_size_}, {keys + lower_size_, upper_size_}};
  }
  /// What every key between the fences starts with. Deltas are kept without it.
  [[nodiscard]] std::string_view prefix() const {
    return {reinterpret_cast<const char*>(this + 1), prefix_size_};
  }
  [[nodiscard]] Sequence flushed() const { return flushed_; }

  /// Read `ref` only if this is null.
  [[nodiscard]] const Node* unwritten_twig() const {
    return unwritten_twig_.load(std::memory_order_acquire);
  }
  /// Hands over the reference to the twig, which is now stored.
  const Node* twig_written(const NodeRef& stored);

  DeltaIndex& index(Pool& pool) const;
  /// As DeltaIndex::find(), but it may do without an index.
  std::optional<Record> find(Pool& pool, std::string_view key, Sequence sequence) const;

  /// Takes a delta whose key lacks the prefix. Returns the memory that this newly took.
  std::size_t append(Pool& pool, Sequence sequence, const Record& delta) {
    if (delta.kind == Kind::remove) ++removes;
    if (delta.kind == Kind::steps) note_steps(delta);
    return deltas.append(pool, sequence, delta);
  }

  /// The same for its part of a range of whole keys, which it must overlap.
  std::size_t append_range(Pool& pool, Sequence sequence, Fences range);

  /// The whole keys of a range among its deltas.
  [[nodiscard]] std::pair<std::string, std::string> whole_range(std::string_view begin,
                                                                std::string_view end) const;

  DeltaBuffer deltas;

  /// The range removals among the deltas.
  Published<std::uint32_t> ranges;
  /// When so many of the deltas have expired that they call for a flush.
  Published<SweepTime> sweep_at{kNoSweep};
  /// A reader has found that pending removes leave none of its keys.
  mutable std::atomic<bool> emptied{false};
  /// Readers step over its pending removes, and would have to again in its twig's log.
  mutable std::atomic<bool> removes_are_in_the_way{false};

  // The commit latch guards the rest.

  /// Without the delta buffer: the changed leaves, which stay in memory until they are written.
  std::vector<Shared<const Node>> held_leaves;
  std::size_t held_bytes = 0;
  /// What the queue last knew of its size, and its number there.
  std::size_t queued_bytes = 0;
  std::uint64_t serial = 0;
  /// The oldest commit that replay needs for its deltas.
  Sequence logged_since = Sequence::none;
  std::size_t removes = 0;
  /// A range removal runs to its end, or it has many. It is flushed at once, so that space returns.
  bool is_cut_off = false;
  /// A flusher is at work on it.
  bool claimed = false;
  /// Its leaf or its twig cannot be read. It keeps its deltas, and takes no more.
  bool damaged = false;
  /// An overhaul may go back to it, and so owns the tree's reference.
  bool saved = false;
  bool in_tree = false;

 private:
  Segment(Fences fences, const NodeRef& stored, Shared<const Node> twig);

  void note_steps(const Record& delta);

  Sequence flushed_;
  std::atomic<const Node*> unwritten_twig_;
  mutable std::atomic<DeltaIndex*> index_{nullptr};
  std::uint16_t lower_size_;
  std::uint16_t upper_size_;
  std::uint16_t prefix_size_;
  bool large_value_expires_ = false;
};

/// An inner node above the twigs. Its separators never change; to change them it is replaced.
class Branch : public LiveNode {
 public:
  static std::unique_ptr<Branch> create(Pool& pool, unsigned level, const NodeRef& ref,
                                        Shared<const Node> node);

  [[nodiscard]] unsigned level() const { return level_; }
  /// A reference in it counts only while that child is null.
  [[nodiscard]] const Node& node() const { return *node_; }

  /// A Segment at level 1, and a Branch above.
  [[nodiscard]] LiveNode* child(std::size_t index) const {
    return children()[index].load(std::memory_order_acquire);
  }
  void set_child(std::size_t index, LiveNode* child) {
    children()[index].store(child, std::memory_order_release);
  }

 private:
  Branch(unsigned level, const NodeRef& stored, Shared<const Node> node);

  [[nodiscard]] std::atomic<LiveNode*>* children() const {
    return reinterpret_cast<std::atomic<LiveNode*>*>(const_cast<Branch*>(this) + 1);
  }

  unsigned level_;
  Shared<const Node> node_;
};

/// A branch's children, taken apart to make other branches of them.
struct Children {
  std::vector<Entry<NodeRef>> entries;
  std::vector<LiveNode*> live;

  /// With the references of those in memory brought up to date. `lower` is the branch's fence.
  static Children of(const Branch& branch, std::string_view lower);
  void splice(std::size_t first, std::size_t count, const Children& replacement);
  [[nodiscard]] std::unique_ptr<Branch> make_branch(Pool& pool, unsigned level, const NodeRef& ref,
                                                    std::size_t first, std::size_t count) const;
};

}  // namespace deltaleaf::internal

#pragma once

#include <vector>

#include "base/errors.h"
#include "tree/reader.h"

namespace deltaleaf::internal {

/// One walk from the root to a leaf's reference. It runs under a memory guard, leaves the guard to
/// read an inner node that it lacks, and then starts again.
class Reader::Descent {
 public:
  /// What the walk found. It lasts as long as the guard.
  struct Place {
    /// Null if the twig has nothing in memory.
    const Segment* segment = nullptr;
    /// Null for an empty twig.
    const Node* twig = nullptr;
    std::size_t index = 0;
    LeafRef leaf;
    /// The leaf's, and its twig's. Only kept if asked for.
    Fences fences;
    Fences twig_fences;
  };

  /// For a callback that has nothing to do.
  static constexpr auto kPass = [](const auto&) { return false; };

  Descent(Reader& reader, const Moment& moment, std::string_view key, bool just_below = false)
      : reader_(reader), moment_(moment), key_(key), just_below_(just_below) {}

  /// Calls at_segment(place) on the way, which ends the walk by returning true, and otherwise
  /// at_leaf(place), both under the guard. Before it reads a node it calls at_gap(fences).
  /// False if the moment has passed.
  template <bool kWithFences, class AtSegment, class AtLeaf, class AtGap>
  Result<bool> run(AtSegment at_segment, AtLeaf at_leaf, AtGap at_gap) {
    const Storage& storage = reader_.storage_;
    while (true) {
      Epochs::Guard blocks;
      {
        const Epochs::Guard memory = storage.reclaimer.protect_memory();
        if (reader_.closed_.load() || reader_.fork_.in_child()) [[unlikely]] {
          return reader_.why_closed();
        }
        Place place;
        const Outcome outcome = walk<kWithFences>(place, at_segment);
        if (outcome == Outcome::at_leaf) at_leaf(place);
        if (outcome == Outcome::at_leaf || outcome == Outcome::ended) return true;
        if (outcome == Outcome::too_late) {
          // A cut pins its snapshots before the flusher may pass them.
          if (moment_.pinned.load(std::memory_order_acquire) == nullptr) return false;
          continue;
        }
        at_gap(place.fences);
        blocks = storage.reclaimer.protect_blocks();
      }
      DELTALEAF_TRY(read_missing());
    }
  }

 private:
  enum class Outcome : std::uint8_t { at_leaf, ended, too_late, node_missing };

  template <bool kWithFences, class AtSegment>
  Outcome walk(Place& place, AtSegment& at_segment) {
    const auto choose = [&](const Node& node) {
      const std::size_t index = node.child_for(key_, just_below_);
      if (kWithFences) place.fences = place.fences.of_child(node, index);
      return index;
    };
    const TreeRoot* pinned = moment_.pinned.load(std::memory_order_acquire);
    const LiveNode* live = nullptr;
    if (pinned != nullptr) {
      ref_ = pinned->node;
      level_ = ref_.exists() ? pinned->level : 0;
    } else {
      const Branch* branch = &reader_.tree_.root();
      while (true) {
        const std::size_t index = choose(branch->node());
        live = branch->child(index);
        level_ = branch->level() - 1;
        if (live == nullptr) ref_ = branch->node().child<NodeRef>(index);
        if (live == nullptr || level_ == 0) break;
        branch = static_cast<const Branch*>(live);
      }
    }
    for (; level_ != 0; --level_) {
      const Node* node = find_stored();
      if (node == nullptr) return Outcome::node_missing;
      ref_ = node->child<NodeRef>(choose(*node));
    }

    place.segment = static_cast<const Segment*>(live);
    const Sequence flushed = live != nullptr ? place.segment->flushed() : ref_.flushed;
    if (pinned == nullptr && flushed > moment_.sequence) return Outcome::too_late;
    if (live != nullptr) {
      if (at_segment(place)) return Outcome::ended;
      place.twig = place.segment->unwritten_twig();
      if (place.twig == nullptr) ref_ = live->ref;
    }
    if (place.twig == nullptr && ref_.exists()) {
      place.twig = find_stored();
      if (place.twig == nullptr) return Outcome::node_missing;
    }
    if (place.twig != nullptr) {
      if (kWithFences) place.twig_fences = place.fences;
      place.index = choose(*place.twig);
      place.leaf = place.twig->child<LeafRef>(place.index);
    }
    return Outcome::at_leaf;
  }

  [[nodiscard]] const Node* find_stored() const {
    const NodeId id = NodeId::of(ref_);
    if (const Node* node = reader_.storage_.cache.find(id); node != nullptr && node->is_inner()) {
      return node;
    }
    for (const Shared<const Node>& node : read_) {
      if (node->id() == id) return node.get();
    }
    return nullptr;
  }

  Status read_missing() {
    Result<Shared<const Node>> node = read_inner_node(reader_.storage_, ref_, level_);
    DELTALEAF_TRY(node);
    reader_.storage_.cache.insert(*node);
    read_.push_back(std::move(*node));
    return {};
  }

  Reader& reader_;
  const Moment& moment_;
  std::string_view key_;
  bool just_below_;
  // The stored node that the walk has come to.
  NodeRef ref_;
  unsigned level_ = 0;
  // Kept, so that the walk gets through even if the cache does not keep them.
  std::vector<Shared<const Node>> read_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <memory>
#include <vector>

#include "base/errors.h"
#include "tree/node/twig_log_reader.h"
#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// One walk from the root to a leaf's reference. It runs under a memory guard, leaves the guard to
/// fetch what it lacks, and then starts again.
class Descent {
 public:
  /// What the walk found. It lasts as long as the guard.
  struct Place {
    /// Null if the twig has no deltas in memory.
    const Segment* segment = nullptr;
    /// Null for an empty twig.
    const Node* twig = nullptr;
    /// Null unless the twig's log holds deltas. They are newer than the leaf's records.
    const Node* summary = nullptr;
    const NodeRef* twig_ref = nullptr;
    std::size_t index = 0;
    LeafRef leaf;
    /// The leaf's, and its twig's. Only kept if asked for.
    Fences fences;
    Fences twig_fences;
  };

  /// For a callback that has nothing to do.
  static constexpr auto kPass = [](const auto&) { return false; };

  Descent(ReadPath& path, const Moment& moment, std::string_view key, bool just_below = false)
      : path_(path), moment_(moment), key_(key), just_below_(just_below) {}

  /// Calls at_segment(place) on the way, which ends the walk by returning true, and otherwise
  /// at_leaf(place), both under the guard. Before it fetches anything it calls at_gap(fences).
  /// False if the moment has passed, which a snapshot's never does. Without `kToLeaf` it reads no
  /// twig: the place has the twig's fences, and either an unwritten twig or `twig_ref`.
  template <bool kWithFences, bool kToLeaf = true, class AtSegment, class AtLeaf, class AtGap>
  Result<bool> run(AtSegment at_segment, AtLeaf at_leaf, AtGap at_gap) {
    const Storage& storage = path_.storage;
    while (true) {
      Outcome outcome{};
      {
        const Epochs::Guard memory = storage.reclaimer.protect_memory();
        if (storage.state.refuses_reads()) [[unlikely]] {
          return storage.state.why_closed();
        }
        Place place;
        outcome = walk<kWithFences, kToLeaf>(place, at_segment);
        if (outcome == Outcome::at_leaf) at_leaf(place);
        if (outcome == Outcome::at_leaf || outcome == Outcome::ended) return true;
        if (outcome == Outcome::passed && !moment_.is_snapshot) return false;
        at_gap(place.fences);
        if (!detour_) detour_ = std::make_unique<Detour>();
        detour_->blocks = storage.reclaimer.protect_blocks();
      }
      DELTALEAF_TRY(outcome == Outcome::passed ? find_past() : read_missing());
    }
  }

  /// After run(): the deltas on the leaf, if they lie on the device. It may be read while this
  /// lives.
  [[nodiscard]] ScratchRef stored_deltas() const {
    return detour_ && detour_->past ? detour_->past->deltas : ScratchRef{};
  }

 private:
  enum class Outcome : std::uint8_t { at_leaf, ended, passed, node_missing };

  /// What a walk needs only if it has to leave the guard.
  struct Detour {
    Epochs::Guard blocks;
    /// Kept, so that the walk gets through even if the cache does not keep them.
    std::vector<Shared<const Node>> nodes;
    std::optional<PastSegment> past;
    int searches_in_vain = 0;
  };

  template <bool kWithFences>
  std::size_t choose(const Node& node, Place& place) const {
    const std::size_t index = node.child_for(key_, just_below_);
    if (kWithFences) place.fences = place.fences.of_child(node, index);
    return index;
  }

  // Sets the place's segment, or else `ref_` to the twig.
  template <bool kWithFences>
  Outcome find_twig(Place& place) {
    if (detour_ && detour_->past) [[unlikely]] {
      const PastSegment& past = *detour_->past;
      place.segment = past.segment.get();
      place.fences = past.segment ? past.segment->fences() : Fences{past.lower, past.upper};
      ref_ = past.twig;
      level_ = 0;
      return Outcome::at_leaf;
    }
    const LiveNode* live = nullptr;
    for (const Branch* branch = &path_.tree.root();; branch = static_cast<const Branch*>(live)) {
      const std::size_t index = choose<kWithFences>(branch->node(), place);
      live = branch->child(index);
      level_ = branch->level() - 1;
      if (live == nullptr) ref_ = branch->node().child<NodeRef>(index);
      if (live == nullptr || level_ == 0) break;
    }
    for (; level_ != 0; --level_) {
      const Node* node = find_stored();
      if (node == nullptr) return Outcome::node_missing;
      ref_ = node->child<NodeRef>(choose<kWithFences>(*node, place));
    }
    place.segment = static_cast<const Segment*>(live);
    const Sequence flushed = live != nullptr ? place.segment->flushed() : ref_.flushed;
    return flushed > moment_.sequence ? Outcome::passed : Outcome::at_leaf;
  }

  template <bool kWithFences, bool kToLeaf, class AtSegment>
  Outcome walk(Place& place, AtSegment& at_segment) {
    if (const Outcome outcome = find_twig<kWithFences>(place); outcome != Outcome::at_leaf)
      return outcome;
    if (place.segment != nullptr) {
      if (at_segment(place)) return Outcome::ended;
      place.twig = place.segment->unwritten_twig();
      if (place.twig == nullptr) ref_ = place.segment->ref;
    }
    if (!kToLeaf) {
      if (place.twig == nullptr) place.twig_ref = &ref_;
      return Outcome::at_leaf;
    }
    if (place.twig == nullptr && ref_.exists()) {
      place.twig = find_stored();
      if (place.twig == nullptr) return Outcome::node_missing;
      if (!ref_.log.empty()) [[unlikely]] {
        place.twig_ref = &ref_;
        place.summary = find(NodeId::of_summary(ref_), false);
        if (place.summary == nullptr) return Outcome::node_missing;
      }
    }
    if (place.twig != nullptr) {
      if (kWithFences) place.twig_fences = place.fences;
      place.index = choose<kWithFences>(*place.twig, place);
      place.leaf = place.twig->child<LeafRef>(place.index);
    }
    return Outcome::at_leaf;
  }

  [[nodiscard]] const Node* find_stored() const { return find(NodeId::of(ref_), true); }

  [[nodiscard]] const Node* find(const NodeId& id, bool inner) const {
    constexpr std::size_t kUsualChildren = 64;
    if (const Node* node = path_.storage.cache.find(id, Node::search_bytes(kUsualChildren));
        node != nullptr && node->is_inner() == inner) {
      return node;
    }
    if (!detour_) return nullptr;
    for (const Shared<const Node>& node : detour_->nodes) {
      if (node->id() == id && node->is_inner() == inner) return node.get();
    }
    return nullptr;
  }

  Status read_missing() {
    if (!ref_.log.empty()) {
      Result<LoggedTwig> logged = read_logged_twig(path_.storage, ref_);
      DELTALEAF_TRY(logged);
      keep(std::move(logged->twig));
      keep(std::move(logged->summary));
      return {};
    }
    Result<Shared<const Node>> node = read_inner_node(path_.storage, ref_, level_);
    DELTALEAF_TRY(node);
    keep(std::move(*node));
    return {};
  }

  void keep(Shared<const Node> node) {
    path_.storage.cache.insert(node, Worth::high);
    detour_->nodes.push_back(std::move(node));
  }

  // It finds nothing if an overhaul has just been undone, and the live tree serves again.
  Status find_past() {
    constexpr int kMostSearches = 8;
    Result<std::optional<PastSegment>> past =
        path_.history.find({key_, just_below_, moment_.sequence});
    DELTALEAF_TRY(past);
    detour_->past = std::move(*past);
    if (detour_->past || ++detour_->searches_in_vain < kMostSearches) return {};
    return Error(ErrorCode::corruption,
                 "a twig holds later commits than the store knows of; run verify");
  }

  ReadPath& path_;
  const Moment& moment_;
  std::string_view key_;
  bool just_below_;
  // The stored node that the walk has come to.
  NodeRef ref_;
  unsigned level_ = 0;
  std::unique_ptr<Detour> detour_;
};

}  // namespace deltaleaf::internal

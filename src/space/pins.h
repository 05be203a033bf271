#pragma once

#include <functional>
#include <list>
#include <optional>

#include "space/block_set.h"

namespace deltaleaf::internal {

/// Keeps the blocks of one state of the tree from reuse. It lists only how the tree has changed
/// since, so it costs nothing to take.
struct TreePin {
  explicit TreePin(Pool& pool) : born(pool), kept(pool) {}

  /// Those that have joined the tree since, and are still in it.
  BlockSet born;
  /// Those that have left it.
  BlockSet kept;
};

/// Makes one of the two neighbours that span least together. `pins` are TreePins, oldest first.
template <class List>
void join_closest(List& pins) {
  auto older = pins.begin();
  for (auto pin = older + 1; pin + 1 != pins.end(); ++pin) {
    if (pin->span_with(pin[1]) < older->span_with(older[1])) older = pin;
  }
  older->kept.add(older[1].kept);
  older->born.intersect(older[1].born);
  older->extend_to(older[1]);
  pins.erase(older + 1);
}

/// The garbage that snapshots, an overhaul or a verify still need. The Space's mutex guards it.
///
/// A snapshot needs the blocks that joined the tree up to its commit, and left it after. Snapshots
/// share pins, so that any number of them take a bounded amount of memory.
class Pins {
 public:
  using Handle = std::list<TreePin>::iterator;

  explicit Pins(Pool& pool) : pool_(pool), snapshots_(pool) {}

  /// For the tree as it is now, and the garbage in `kept`.
  Handle add(BlockSet kept);
  void drop(Handle pin);

  /// The newest snapshot that has been given a pin.
  [[nodiscard]] std::optional<Sequence> newest_snapshot() const { return newest_; }
  [[nodiscard]] bool has_snapshots() const { return !snapshots_.empty(); }
  /// For snapshots after that one, before any flush passes them.
  void add(SequenceRange snapshots);
  /// Returns the most blocks that one of those that it drops had kept.
  std::uint64_t drop_unused(const std::function<bool(SequenceRange)>& is_open);

  /// Snapshots from the commit `since` on may need the blocks.
  void joined(Run blocks, Sequence since);
  /// Snapshots before the commit `at` may need them.
  void left(Run blocks, Sequence at);
  /// For garbage that was never in the tree.
  void keep(Run blocks, SequenceRange needed_by);
  /// For blocks that are garbage no more.
  void revived(Run blocks);

  /// Takes the pinned blocks out of `garbage`.
  void remove_from(BlockSet& garbage) const;
  /// How many are pinned. It walks them only after a pin has gone.
  std::uint64_t count();
  void clear();

 private:
  struct SnapshotPin : TreePin {
    SequenceRange snapshots;

    [[nodiscard]] std::uint64_t span_with(const SnapshotPin& newer) const {
      return number(newer.snapshots.last) - number(snapshots.first);
    }
    void extend_to(const SnapshotPin& newer) { snapshots.last = newer.snapshots.last; }
  };

  template <class Self, class Visit>
  static void for_each(Self& self, Visit visit) {
    for (auto& pin : self.snapshots_) visit(pin);
    for (auto& pin : self.others_) visit(pin);
  }

  Pool& pool_;
  // Oldest first.
  PoolVector<SnapshotPin> snapshots_;
  std::list<TreePin> others_;
  std::optional<Sequence> newest_;
  std::optional<std::uint64_t> count_ = 0;
};

}  // namespace deltaleaf::internal

#pragma once

#include <optional>

#include "space/bitmap.h"

namespace deltaleaf::internal {

/// The blocks that snapshots still need after flushes have passed them. Snapshots share pins, so
/// that any number of them take a bounded amount of memory. The Space's mutex guards it.
///
/// A snapshot needs the blocks that joined the tree up to its commit, and left it after.
class SnapshotPins {
 public:
  explicit SnapshotPins(Pool& pool) : share_(pool.plan().snapshot_pins), pins_(pool) {}

  /// The newest snapshot that has been given a pin.
  [[nodiscard]] std::optional<Sequence> newest() const { return newest_; }
  /// Pins `tree` for snapshots after newest(), before any flush passes them.
  void add(SequenceRange snapshots, const Bitmap& tree);

  /// Pins `blocks` for the snapshots within `needed`.
  void hold(Run blocks, SequenceRange needed);
  /// For blocks that return to the tree, and of which it is not known who needs them.
  void hold_for_all(const Bitmap& blocks) {
    for (Pin& pin : pins_) pin.blocks.add(blocks);
  }
  /// The blocks left the tree with the commit `at`, so later snapshots do not need them.
  void let_go(Run blocks, Sequence at);

  /// Drops the pins for whose snapshots `is_open` is false, and shows each to `dropped` first.
  template <class IsOpen, class Dropped>
  void drop_unused(IsOpen is_open, Dropped dropped) {
    std::erase_if(pins_, [&](const Pin& pin) {
      if (is_open(pin.snapshots)) return false;
      dropped(pin.blocks);
      return true;
    });
  }
  void remove_from(Bitmap& blocks) const {
    for (const Pin& pin : pins_) blocks.remove(pin.blocks);
  }
  [[nodiscard]] std::size_t size() const { return pins_.size(); }
  void clear() { release(pins_); }

 private:
  struct Pin {
    SequenceRange snapshots;
    Bitmap blocks;
  };

  void join_closest();

  const std::size_t share_;
  // Oldest first.
  PoolVector<Pin> pins_;
  std::optional<Sequence> newest_;
};

}  // namespace deltaleaf::internal

#include "space/snapshot_pins.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// One for a long snapshot, one for the newest, and two that short ones join in turns, so that the
// older of those can end.
constexpr std::size_t kFewestPins = 4;
constexpr std::size_t kMostPins = 16;

}  // namespace

void SnapshotPins::add(SequenceRange snapshots, const Bitmap& tree) {
  const std::size_t limit =
      std::clamp(share_ / ((tree.pages() + 1) * kBlockSize), kFewestPins, kMostPins);
  // The new pin stays apart. Short snapshots that kept joining a long one's pin would make it hold
  // every version of the tree.
  while (pins_.size() >= limit) join_closest();
  pins_.push_back({snapshots, tree});
  newest_ = snapshots.last;
}

void SnapshotPins::join_closest() {
  const auto span = [&](std::size_t i) {
    return number(pins_[i + 1].snapshots.last) - number(pins_[i].snapshots.first);
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i + 1 < pins_.size(); ++i) {
    if (span(i) < span(best)) best = i;
  }
  pins_[best].blocks.add(pins_[best + 1].blocks);
  pins_[best].snapshots.last = pins_[best + 1].snapshots.last;
  pins_.erase(pins_.begin() + static_cast<std::ptrdiff_t>(best) + 1);
}

void SnapshotPins::hold(Run blocks, SequenceRange needed) {
  for (Pin& pin : pins_) {
    if (pin.snapshots.overlaps(needed)) pin.blocks.add(blocks);
  }
}

void SnapshotPins::let_go(Run blocks, Sequence at) {
  for (Pin& pin : pins_) {
    if (at <= pin.snapshots.first) pin.blocks.remove(blocks);
  }
}

}  // namespace deltaleaf::internal

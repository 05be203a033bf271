#include "space/pins.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// One for a long snapshot, one for the newest, and two that short ones join in turns, so that the
// older of those can end.
constexpr std::size_t kFewestPins = 4;
constexpr std::size_t kMostPins = 16;

}  // namespace

Pins::Handle Pins::add(BlockSet kept) {
  const auto pin = others_.emplace(others_.end(), pool_);
  if (!kept.empty()) count_.reset();
  pin->kept = std::move(kept);
  return pin;
}

void Pins::drop(Handle pin) {
  others_.erase(pin);
  count_.reset();
}

void Pins::add(SequenceRange snapshots) {
  const auto take_too_much = [this] {
    std::size_t bytes = 0;
    for (const TreePin& pin : snapshots_) bytes += pin.born.bytes() + pin.kept.bytes();
    return bytes > pool_.plan().snapshot_pins();
  };
  // The new pin stays apart. Short snapshots that kept joining a long one's pin would make it hold
  // every version of the tree.
  while (snapshots_.size() >= kMostPins || (snapshots_.size() >= kFewestPins && take_too_much())) {
    join_closest(snapshots_);
  }
  snapshots_.push_back({TreePin(pool_), snapshots});
  newest_ = snapshots.last;
}

std::uint64_t Pins::drop_unused(const std::function<bool(SequenceRange)>& is_open) {
  std::uint64_t most = 0;
  std::erase_if(snapshots_, [&](const SnapshotPin& pin) {
    if (is_open(pin.snapshots)) return false;
    most = std::max(most, pin.kept.count());
    return true;
  });
  if (most != 0) count_.reset();
  return most;
}

void Pins::joined(Run blocks, Sequence since) {
  for (SnapshotPin& pin : snapshots_) {
    if (since > pin.snapshots.last) pin.born.add(blocks);
  }
  for (TreePin& pin : others_) pin.born.add(blocks);
}

void Pins::left(Run blocks, Sequence at) {
  std::uint64_t most = 0;
  const auto leave = [&](TreePin& pin, bool is_needed) {
    const std::uint64_t before = pin.kept.count();
    pin.born.for_each_piece(blocks, [&](Run piece, bool is_younger) {
      if (is_needed && !is_younger) pin.kept.add(piece);
    });
    pin.born.remove(blocks);
    most = std::max(most, pin.kept.count() - before);
  };
  for (SnapshotPin& pin : snapshots_) leave(pin, at > pin.snapshots.first);
  for (TreePin& pin : others_) leave(pin, true);
  if (count_) *count_ += most;
}

void Pins::keep(Run blocks, SequenceRange needed_by) {
  bool is_kept = false;
  for (SnapshotPin& pin : snapshots_) {
    if (!pin.snapshots.overlaps(needed_by)) continue;
    pin.kept.add(blocks);
    is_kept = true;
  }
  if (count_ && is_kept) *count_ += blocks.blocks;
}

void Pins::revived(Run blocks) {
  for_each(*this, [&](TreePin& pin) { pin.kept.remove(blocks); });
  count_.reset();
}

void Pins::remove_from(BlockSet& garbage) const {
  for_each(*this, [&](const TreePin& pin) { garbage.remove(pin.kept); });
}

std::uint64_t Pins::count() {
  if (!count_) {
    BlockSet all(pool_);
    for_each(*this, [&](const TreePin& pin) { all.add(pin.kept); });
    count_ = all.count();
  }
  return *count_;
}

void Pins::clear() {
  release(snapshots_);
  count_.reset();
}

}  // namespace deltaleaf::internal

#pragma once

#include <vector>

#include "format/superblock.h"
#include "space/space.h"

namespace deltaleaf::internal {

/// How large the WAL may be and how much room it wants, in blocks.
struct WalSizing {
  std::uint64_t cap = 0;
  /// Ahead of the last group.
  std::uint64_t room = 0;
  /// The part of `room` that a waiting commit cannot do without.
  std::uint64_t demand = 0;
  /// It has a ring, or should get one.
  bool with_ring = false;
  /// Runs that replay no longer needs stay, within the cap, as room.
  bool keep_spent = false;
  /// The device is full, so the spent part of the first run goes too.
  bool give_back_all_spent = false;
  /// The demand is met even past the cap.
  bool may_pass_cap = false;
  /// For the store's own groups.
  bool may_use_headroom = false;
  /// An empty WAL gives up all its space. Nobody may be appending to it.
  bool retire = false;
  /// Spent runs past this are given up, so that they do not keep a file long.
  Address reuse_below{kMaxBlocks};

  /// A WAL starts small and doubles, so that a store with little traffic stays small.
  static WalSizing of(std::uint64_t cap, std::uint64_t blocks_written, std::uint64_t demand);
  /// What the commits that are still needed may take, if there is to be room.
  [[nodiscard]] std::uint64_t live_limit() const;
};

/// A WAL is a queue of runs. Each checkpoint drops those that replay no longer needs, and adds room
/// at the other end, from the dropped ones where it can: overwriting costs a file system least.
struct WalPlan {
  WalLayout layout;
  /// Newly claimed: discard them if the checkpoint fails.
  std::vector<Run> added;
  /// Discard them once it has completed.
  std::vector<Run> dropped;
  /// Set if the demand could not be met.
  Status shortage;
};

WalPlan plan_wal(WalLayout layout, WalPosition head, const WalSizing& sizing, Space& space);

}  // namespace deltaleaf::internal

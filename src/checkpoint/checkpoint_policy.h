#pragma once

#include <optional>

#include "deltaleaf/options.h"
#include "format/geometry.h"
#include "memory/budget_plan.h"
#include "wal/wal_plan.h"

namespace deltaleaf::internal {

/// About the memory that commits take while they are pending.
inline std::uint64_t commit_weight(std::uint64_t user_bytes, std::uint64_t changes) {
  constexpr std::uint64_t kBytesPerChange = 8;
  return user_bytes + kBytesPerChange * changes;
}

enum class CheckpointDepth : std::uint8_t {
  /// Flushes only the deltas that hold the WAL back. Without a WAL, that is all.
  light,
  /// Flushes every commit that is visible.
  full,
  /// Also gives the WAL's space back. No commit may be under way.
  final,
};

/// What the policy knows of a store.
struct StoreGauges {
  // In blocks.
  std::uint64_t tree = 0;
  std::uint64_t free = 0;
  std::uint64_t garbage = 0;
  /// Written since deltas were last all flushed. Replaced values among them are not yet garbage.
  std::uint64_t large_values = 0;
  std::uint64_t wal_held = 0;
  std::uint64_t wal_room = 0;
  std::uint64_t wal_demand = 0;
  std::uint64_t wal_written = 0;
  std::uint64_t largest_wal_group = 0;
  std::uint64_t small_syncs = 0;

  /// Of the records in the tree's pages, before any compression.
  std::uint64_t page_bytes = 0;

  // In bytes of memory. `nodes_before` is what the last checkpoint left.
  std::size_t pending = 0;
  std::size_t nodes = 0;
  std::size_t nodes_before = 0;
  std::size_t map_changes = 0;
  std::size_t unwritten_twigs = 0;

  // Since the last checkpoint.
  std::uint64_t new_user_bytes = 0;
  std::uint64_t new_changes = 0;
  std::uint64_t new_wal_blocks = 0;

  bool wal_has_ring = false;
  /// Twigs have logs, which soon turn into garbage.
  bool drains_often = false;
  bool full = false;
  bool cannot_grow = false;
  bool flash_ran_out = false;
  bool in_overhaul = false;
};

/// When a checkpoint is due, and how much space the WAL, the reserve and the headroom get. It has
/// no state, and does no I/O.
class CheckpointPolicy {
 public:
  CheckpointPolicy(const Options& options, const Geometry& geometry, const BudgetPlan& plan)
      : use_wal_(options.wal),
        wants_ring_(options.survive_process_death),
        wal_size_(options.wal_size),
        reserve_size_(options.reserve_size),
        geometry_(geometry),
        plan_(plan) {}

  [[nodiscard]] bool uses_wal() const { return use_wal_; }
  /// The checkpoint that the store needs now, if any.
  [[nodiscard]] std::optional<CheckpointDepth> due(const StoreGauges& store) const;
  /// Whether it is so far behind that writers should wait for it.
  [[nodiscard]] bool overdue(const StoreGauges& store) const;

  [[nodiscard]] WalSizing wal_sizing(const StoreGauges& store) const;
  [[nodiscard]] std::uint64_t reserve_bytes(const StoreGauges& store) const;
  /// The part of the reserve that pending puts never get: what a range removal needs.
  [[nodiscard]] std::uint64_t ballast_bytes(const StoreGauges& store) const;
  /// The blocks that must stay free, so that `pending` bytes of deltas can be flushed and removes
  /// still have room to work in afterwards.
  [[nodiscard]] std::uint64_t headroom(const StoreGauges& store, std::size_t pending) const;
  /// The blocks that a checkpoint may not give to the WAL, if the headroom was `secured`.
  [[nodiscard]] std::uint64_t kept_from_wal(const StoreGauges& store, std::uint64_t secured) const;
  /// The bytes of deltas that can be flushed into these blocks.
  [[nodiscard]] std::size_t deltas_that_fit(std::uint64_t blocks) const;
  /// On a full device: the bytes of removes that may gather before they must be flushed.
  [[nodiscard]] std::size_t removes_when_full(const StoreGauges& store) const;

 private:
  [[nodiscard]] std::uint64_t garbage_limit(const StoreGauges& store) const;

  const bool use_wal_;
  const bool wants_ring_;
  const std::uint64_t wal_size_;
  const std::uint64_t reserve_size_;
  const Geometry geometry_;
  const BudgetPlan& plan_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <memory>
#include <optional>

#include "checkpoint/checkpointer.h"
#include "deltaleaf/options.h"

namespace deltaleaf::internal {

/// What the operations on a whole store work with.
struct MaintenanceParts : CheckpointParts {
  Checkpointer& checkpointer;
  History& history;
};

/// For work that must not fall into an overhaul, where it frees nothing, and may be undone.
Result<CheckpointLock> lock_between_overhauls(const MaintenanceParts& parts);

/// A change too large for the WAL. Readers stay on the moment before it while the live tree is
/// changed, and a checkpoint commits it. Destroyed before that, it takes the live tree back.
/// Its user keeps other writers out for as long as it lives.
class Overhaul {
 public:
  /// It first takes a checkpoint of this depth. Without one, pending deltas stay where they are,
  /// which needs the WAL, and it may only rewrite().
  static Result<std::unique_ptr<Overhaul>> begin(const MaintenanceParts& parts,
                                                 std::optional<CheckpointDepth> depth);
  Overhaul(const Overhaul&) = delete;
  Overhaul& operator=(const Overhaul&) = delete;
  ~Overhaul();

  /// The store as it was before.
  [[nodiscard]] const Moment& before() const { return before_->moment(); }
  /// Rewrites every segment that has keys in `range`.
  Status rewrite(Fences range, const Rewrite& rewrite, const Progress& progress = {});
  /// Writes the inner nodes that have changed so far.
  Result<TreeRoot> write_nodes();
  /// Makes its commit free every block that the tree does not refer to.
  void recount() { lost_track_of_blocks_ = true; }
  Status commit();

 private:
  explicit Overhaul(const MaintenanceParts& parts)
      : parts_(parts),
        storage_(parts.tree.storage()),
        before_(std::make_unique<Timeline::Registration>(parts.timeline)) {}

  Result<std::string> rewrite_segment(std::string_view key, const Rewrite& rewrite);
  Status recount_blocks();
  [[nodiscard]] bool has_unlogged_deltas() const;
  void undo();
  void end();

  const MaintenanceParts parts_;
  const Storage& storage_;
  // It stands in for the snapshots that are yet to be taken of the same moment.
  std::unique_ptr<Timeline::Registration> before_;
  // Set while it is neither committed nor undone.
  std::optional<LiveTree::Saved> saved_;
  std::unique_ptr<Space::Pin> blocks_before_;
  std::uint64_t bytes_before_ = 0;
  std::uint64_t history_before_ = 0;
  bool flushes_deltas_ = false;
  bool lost_track_of_blocks_ = false;
};

}  // namespace deltaleaf::internal

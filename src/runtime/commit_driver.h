#pragma once

#include "commit/read_check.h"
#include "runtime/pacer.h"

namespace deltaleaf::internal {

/// Sees one commit through: it waits for the pacer, clears each obstacle that the committer names,
/// and then waits for durability, outside the latch, so that commits share a flush.
class CommitDriver {
 public:
  /// Without Options::delta_buffer, a commit also reads its leaves, and holds them until they are
  /// flushed.
  CommitDriver(const CheckpointParts& parts, Pacer& pacer, Reader& reader,
               const MemoryLimits& limits, const Options& options)
      : parts_(parts),
        state_(parts.tree.storage().state),
        pacer_(pacer),
        reader_(reader),
        limits_(limits),
        delta_buffer_(options.delta_buffer),
        hands_over_(options.survive_process_death) {}

  Status commit(const Commit& commit);
  /// From now on it acts as with Options::survive_process_death.
  void hand_over_every_commit() { hands_over_ = true; }

 private:
  Status clear(const Committer::Attempt& attempt, const Commit& commit,
               std::unique_ptr<ReadCheck>& check);
  Error fail_in_doubt(const Error& cause);
  Status lose_to(Sequence other);
  Status learn_trees(std::span<const Tree> trees);
  Status hold_leaves(std::string_view changes);

  const CheckpointParts parts_;
  const StoreState& state_;
  Pacer& pacer_;
  Reader& reader_;
  const MemoryLimits& limits_;
  const bool delta_buffer_;
  std::atomic<bool> hands_over_;
};

}  // namespace deltaleaf::internal

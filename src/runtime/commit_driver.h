#pragma once

#include "commit/read_check.h"
#include "runtime/pacer.h"

namespace deltaleaf::internal {

/// Sees one commit through: it waits for the pacer, clears each obstacle that the committer names,
/// and then waits for durability, outside the latch, so that commits share a flush.
class CommitDriver {
 public:
  /// Without `delta_buffer`, a commit also reads its leaves, and holds them until they are flushed.
  CommitDriver(const CheckpointParts& parts, Pacer& pacer, Reader& reader,
               const MemoryLimits& limits, bool delta_buffer)
      : parts_(parts),
        state_(parts.tree.storage().state),
        pacer_(pacer),
        reader_(reader),
        limits_(limits),
        delta_buffer_(delta_buffer) {}

  Status commit(const Commit& commit);

 private:
  Status clear(const Committer::Attempt& attempt, const Commit& commit,
               std::unique_ptr<ReadCheck>& check);
  Status lose_to(Sequence other);
  Status learn_trees(std::span<const Tree> trees);
  Status hold_leaves(std::string_view changes);

  const CheckpointParts parts_;
  const StoreState& state_;
  Pacer& pacer_;
  Reader& reader_;
  const MemoryLimits& limits_;
  const bool delta_buffer_;
};

}  // namespace deltaleaf::internal

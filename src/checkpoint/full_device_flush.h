#pragma once

#include <functional>

#include "checkpoint/checkpoint_writer.h"

namespace deltaleaf::internal {

/// Flushes all pending deltas on a device that is full, in steps that each give space back.
///
/// The WAL frees nothing until every segment has stored its oldest deltas. So this flushes all
/// segments up to an early commit, as far as the room allows, takes a checkpoint, and goes on with
/// the room that this has made. A little ballast keeps each checkpoint possible. It needs the WAL,
/// and its user holds the checkpoint lock.
class FullDeviceFlush {
 public:
  FullDeviceFlush(const CheckpointParts& parts, const CheckpointPolicy& policy,
                  CheckpointWriter& writer)
      : parts_(parts), storage_(parts.tree.storage()), policy_(policy), writer_(writer) {}

  Status run();
  /// Flushes the segment of `key`, or its first part, for what has expired there, and frees that.
  Status sweep(std::string_view key);

  /// Frees garbage and the spent part of the WAL.
  Status checkpoint();

 private:
  using Pick = Segment* (FlushQueue::*)(Sequence) const;

  Status flush_in_slices(Sequence target);
  std::size_t next_slice(std::size_t last);
  Status flush_beside_ballast(std::string_view key, Sequence through, bool removes, bool& had_room);
  Status flush_each(Pick pick, Sequence through);

  const CheckpointParts& parts_;
  const Storage& storage_;
  const CheckpointPolicy& policy_;
  CheckpointWriter& writer_;
  // Twigs that were halved to make a flush fit would otherwise take up the last free blocks. But a
  // sweep leaves its second half for the next one.
  bool rejoins_twigs_ = true;
  std::uint64_t flushes_ = 0;
  std::uint64_t flushes_at_checkpoint_ = 0;
};

}  // namespace deltaleaf::internal

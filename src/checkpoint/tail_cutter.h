#pragma once

#include <string>

#include "checkpoint/checkpoint_writer.h"

namespace deltaleaf::internal {

/// Keeps a packed store's file near the size of its data. It cuts off what is free at the end, and
/// if much is free before that, moves the end's blocks there, a few twigs for each checkpoint.
/// Writers go on meanwhile. But for has_work(), its caller holds the checkpoint lock.
class TailCutter {
 public:
  TailCutter(const CheckpointParts& parts, CheckpointWriter& writer)
      : parts_(parts), storage_(parts.tree.storage()), writer_(writer) {}

  /// Whether it needs another checkpoint.
  [[nodiscard]] bool has_work() const { return stage_ != Stage::idle; }

  // A failure of these two only leaves the file longer.
  void after_checkpoint();
  /// For a store that is closing, after its last checkpoint. It asks for less waste, and takes
  /// checkpoints of its own.
  void before_closing();

 private:
  enum class Stage : std::uint8_t { idle, moving_twigs, moving_metadata, settling };

  [[nodiscard]] bool may_work() const;
  /// Starts moving if the file has more than `waste` blocks that are free.
  void consider_moving(std::uint64_t used, std::uint64_t waste);
  Status shorten_at_once();
  Status step();
  Status move_some_twigs();
  Status cut_free_end();
  Status punch_gaps();

  const CheckpointParts parts_;
  const Storage& storage_;
  CheckpointWriter& writer_;
  Published<Stage> stage_;
  Address limit_ = Address::none;
  std::string next_key_;
  // What was in use when it last moved blocks. Where that did not help, it waits for a change.
  std::uint64_t used_when_moved_ = 0;
  std::uint64_t end_when_moved_ = 0;
};

}  // namespace deltaleaf::internal

#pragma once

#include <array>
#include <optional>

#include "tree/delta/delta_buffer.h"

namespace deltaleaf::internal {

/// Stretches of a segment's keys that readers have found to hold nothing but pending removes. With
/// them, a seek at the head of a queue costs the same however many jobs were taken before.
///
/// Each end is a delta in the segment's buffer, which stands for its key. The index's latch guards
/// it.
class RemovedRuns {
 public:
  /// No key from `first` to `last`, both included, exists at the commit `since` or any later one.
  struct Run {
    const char* first = nullptr;
    const char* last = nullptr;
    Sequence since = Sequence::newest;

    [[nodiscard]] std::string_view first_key() const { return DeltaBuffer::record_at(first).key; }
    [[nodiscard]] std::string_view last_key() const { return DeltaBuffer::record_at(last).key; }
  };

  explicit RemovedRuns(Pool& pool) : runs_(pool) {}

  /// The next one that a walk from `key` meets, or starts in, if it holds at `sequence`.
  [[nodiscard]] std::optional<Run> next(std::string_view key, bool upward, Sequence sequence) const;
  [[nodiscard]] bool contains(std::string_view key) const;
  [[nodiscard]] std::size_t size() const { return runs_.size(); }

  /// Joins it with those that it overlaps. False if one of those is newer, or has it all.
  bool add(Run run);
  /// `key`, which it contains(), was put. `before` and `after` are the deltas next to it, and where
  /// one is null that side is dropped.
  void split(std::string_view key, const char* before, const char* after);
  void clear() { runs_.clear(); }

 private:
  /// A run as it is now, and as it was ever longer ago, for readers that are a little behind.
  struct Growth {
    std::array<Run, 6> states;
    std::uint64_t extensions = 0;
  };

  // By the last key.
  PoolMap<std::string_view, Growth> runs_;
};

}  // namespace deltaleaf::internal

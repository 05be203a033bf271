#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tree/history/past_segment.h"

namespace deltaleaf::internal {

// How past segments are found, by a key and a commit, with one sorted map.
//
// Each serves a range of commits. It is filed under the smallest aligned block of commits that
// holds its range, and then under its lower fence. All ranges in one such *bucket* cross its
// middle, so they have a commit in common, and their keys cannot overlap. A lookup so asks one
// bucket of each size for the last fence at or below its key.

/// The logarithm of the bucket's size.
unsigned bucket_level(SequenceRange snapshots);
std::string directory_key(unsigned level, Sequence sequence, std::string_view lower);
/// The lower fence, if `key` is in the same bucket as `sought`.
std::optional<std::string_view> fence_in_bucket(std::string_view key, std::string_view sought);

/// What the directory holds of a past segment that has left memory, besides its fences.
struct PastRecord {
  SequenceRange snapshots;
  NodeRef twig;
  ScratchRef deltas;
};

/// What a reader looks for: the keys from `key` on, or with `just_below`, those below it.
struct PastQuery {
  std::string_view key;
  bool just_below = false;
  Sequence sequence = Sequence::none;

  /// The answer, if it is at this level, is the last entry below this.
  [[nodiscard]] std::string bound(unsigned level) const;
  /// For that entry.
  [[nodiscard]] bool is_answered_by(SequenceRange snapshots, std::string_view upper) const;
};

/// A part of the directory that has been moved to the device.
struct StoredDirectory {
  ScratchRef table;
  SequenceRange snapshots{Sequence::newest, Sequence::none};
  /// A bit for each level of bucket that it has.
  std::uint64_t levels = 0;

  /// Adds the entries in the order of their keys.
  Status add(ScratchWriter& writer, std::string_view key, const PastRecord& record,
             std::string_view upper);
  Result<std::optional<PastSegment>> find(const Storage& storage, const PastQuery& query) const;
};

}  // namespace deltaleaf::internal

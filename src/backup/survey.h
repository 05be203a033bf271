#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "format/backup_marks.h"
#include "tree/read/read_path.h"

// Finds where a snapshot may differ from an earlier backup, and reads no page to do so.
//
// Equal references to a leaf do not mean equal records: its twig's log and the pending deltas lie
// on top of it. So all four tiers are compared, by what they hold. Sequences prove nothing, since a
// crash or an older copy of the file hands the same ones out again.

namespace deltaleaf::internal {

/// Of the twigs and pending deltas for a range of keys. It reads no twig.
Result<std::uint64_t> digest_range(ReadPath& path, const Moment& moment, std::string_view lower,
                                   std::string_view upper);

struct LeafSurvey {
  /// Each key has the steps that it now holds, or none if it takes a lookup to tell.
  using Changes = std::map<std::string, std::string, std::less<>>;

  LeafMark mark;
  /// No other key has changed since the old mark. Without these, any may have.
  std::optional<Changes> changes;
};

/// Looks at the keys from `lower` to the end of its leaf, or to `limit` if that comes first. Of the
/// logs it reads only what was appended since `old`, which starts at `lower` and may be null.
Result<LeafSurvey> survey_leaf(ReadPath& path, const Moment& moment, std::string_view lower,
                               std::string_view limit, const LeafMark* old);

}  // namespace deltaleaf::internal

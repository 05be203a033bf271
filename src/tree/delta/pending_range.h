#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "format/steps.h"
#include "tree/delta/delta_buffer.h"

namespace deltaleaf::internal {

/// Tells which of a segment's deltas came first, within one commit too.
enum class Turn : std::uint64_t { last = ~std::uint64_t{0} };

/// The part of a range removal that lies in one segment. Its keys are in the form that the
/// segment's deltas have.
struct PendingRange {
  std::string_view begin;
  /// Empty if it runs to the segment's end.
  std::string_view end;
  Sequence sequence = Sequence::none;
  Turn turn{};

  [[nodiscard]] bool contains(std::string_view key) const {
    return compare(begin, key) <= 0 && (end.empty() || compare(key, end) < 0);
  }
};

/// The newest of `ranges`, which are oldest first, that has removed `key` by `sequence`.
inline const PendingRange* newest_range_over(std::span<const PendingRange> ranges,
                                             std::string_view key, Sequence sequence) {
  for (std::size_t i = ranges.size(); i-- > 0;) {
    if (ranges[i].sequence <= sequence && ranges[i].contains(key)) return &ranges[i];
  }
  return nullptr;
}

/// What `delta`, made at `turn`, comes to at `sequence`: a remove, if a later range has its key.
inline Record under_ranges(std::span<const PendingRange> ranges, const Record& delta, Turn turn,
                           Sequence sequence) {
  const PendingRange* range = newest_range_over(ranges, delta.key, sequence);
  return range != nullptr && range->turn > turn ? Record{delta.key, {}, Kind::remove} : delta;
}

}  // namespace deltaleaf::internal

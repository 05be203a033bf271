#pragma once

#include <string_view>

#include "base/range_set.h"
#include "format/resolver.h"
#include "memory/records.h"
#include "tree/delta/sorted_deltas.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// A leaf's records, less some ranges, with deltas applied. The keys that it gives lack the
/// segment's prefix, as those of the deltas do.
struct LeafMerge {
  Records records;
  std::size_t prefix_size = 0;
  DeltaSpan deltas;
  /// Whole stored keys, or null.
  const RangeSet* erased = nullptr;

  /// Calls keep() for each record of the result until it returns false, and drop() for each of the
  /// leaf's own that is no part of it. The value of one that an open delta lies on lasts for its
  /// call.
  template <class Keep, class Drop>
  bool for_each(Keep keep, Drop drop) const {
    DeltaOverlay overlay(deltas.size(), [this](std::size_t i) { return deltas[i]; }, keep);
    using Base = decltype(overlay)::Base;
    StepStack stack;
    for (std::size_t i = 0; i < records.size(); ++i) {
      Record record = records[i];
      const bool is_erased = erased != nullptr && erased->contains(record.key);
      record.key = after(record.key, prefix_size);
      const Base base = overlay.reach(record.key);
      if (base == Base::stop) return false;
      if (base == Base::is_replaced || is_erased) {
        drop(record);
      } else if (base == Base::is_extended ? !overlay.extend(record, stack) : !keep(record)) {
        return false;
      }
    }
    return overlay.finish();
  }
};

}  // namespace deltaleaf::internal

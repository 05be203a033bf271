#pragma once

#include <optional>
#include <string_view>

#include "format/resolver.h"
#include "memory/records.h"
#include "tree/delta/sorted_deltas.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// A leaf's records with deltas applied and a range left out. The keys that it gives lack the
/// segment's prefix, as those of the deltas do.
struct LeafMerge {
  Records records;
  std::size_t prefix_size = 0;
  DeltaSpan deltas;
  /// Whole stored keys.
  std::optional<Fences> erased;

  /// Calls keep() for each record of the result until it returns false, and drop() for each of the
  /// leaf's own that is not in it.
  template <class Keep, class Drop>
  bool for_each(Keep keep, Drop drop) const {
    DeltaOverlay overlay(deltas.size(), [this](std::size_t i) { return deltas[i]; }, keep);
    using Base = decltype(overlay)::Base;
    for (std::size_t i = 0; i < records.size(); ++i) {
      Record record = records[i];
      const bool is_erased = erased && erased->contains(record.key);
      record.key = after(record.key, prefix_size);
      const Base base = overlay.reach(record.key);
      if (base == Base::stop) return false;
      if (base == Base::is_replaced || is_erased) {
        drop(record);
      } else if (!keep(record)) {
        return false;
      }
    }
    return overlay.finish();
  }
};

}  // namespace deltaleaf::internal

#pragma once

#include <optional>
#include <string_view>

#include "cache/records.h"
#include "tree/nodes.h"
#include "tree/sorted_deltas.h"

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
    std::size_t next = 0;
    Record delta = deltas.empty() ? Record{} : deltas[0];
    const auto take_delta = [&] {
      const bool go_on = delta.kind == Kind::remove || keep(delta);
      if (++next < deltas.size()) delta = deltas[next];
      return go_on;
    };
    for (std::size_t i = 0; i < records.size(); ++i) {
      Record record = records[i];
      bool dropped = erased && erased->contains(record.key);
      record.key = after(record.key, prefix_size);
      while (next < deltas.size()) {
        const int order = compare(delta.key, record.key);
        if (order > 0) break;
        if (!take_delta()) return false;
        dropped = dropped || order == 0;
      }
      if (dropped) {
        drop(record);
      } else if (!keep(record)) {
        return false;
      }
    }
    while (next < deltas.size()) {
      if (!take_delta()) return false;
    }
    return true;
  }
};

}  // namespace deltaleaf::internal

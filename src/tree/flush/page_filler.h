#pragma once

#include <optional>
#include <string_view>

#include "memory/records.h"
#include "tree/flush/leaf_merge.h"
#include "tree/flush/leaf_update.h"
#include "tree/flush/workspace.h"

namespace deltaleaf::internal {

/// Writes the pages of a packed store. Neighbouring leaves that are rebased together form one
/// series of records, which is cut anew, so that all its pages but the last fill their blocks.
class PageFiller {
 public:
  /// The keys that it is given lack `prefix`.
  PageFiller(const Storage& storage, Workspace& workspace, std::string_view prefix,
             bool gives_log_room, LeafUpdate& update)
      : storage_(storage),
        workspace_(workspace),
        prefix_(prefix),
        gives_log_room_(gives_log_room),
        update_(update),
        builder_(storage.pool) {}

  /// The records that follow are these. It starts a series if none is open.
  void begin_leaf(const LeafMerge& leaf, std::string_view separator, bool cache_it);
  Status add(const Record& record) {
    return draft_->add(prefix_, record) ? Status{} : make_room_for(record);
  }
  /// Writes what is left. True if that made a small page.
  Result<bool> end_series();

 private:
  Status make_room_for(const Record& record);
  /// Returns how many of the records the page took.
  Result<std::size_t> write_page(const Records& records, bool takes_all);

  const Storage& storage_;
  Workspace& workspace_;
  const std::string_view prefix_;
  const bool gives_log_room_;
  LeafUpdate& update_;
  RecordsBuilder builder_;
  Buffer frame_;

  // The open series: its records that are not written yet, and the separator of their page.
  std::optional<RecordsBuilder::Draft> draft_;
  std::string_view separator_;
  // The weights of all its leaves, and of the deltas that they got.
  std::size_t old_weight_ = 0;
  std::size_t delta_weight_ = 0;
  bool leaf_is_cached_ = false;
  bool caches_page_ = false;
};

}  // namespace deltaleaf::internal

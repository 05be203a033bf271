#pragma once

#include <string_view>

#include "tree/read/leaf_slice.h"
#include "tree/read/log_merge.h"

namespace deltaleaf::internal {

/// Gets a cursor its next window: one leaf and its deltas. It keeps reads of the leaves after that
/// under way.
class WindowFetcher {
 public:
  /// The cursor is on its way to `limit`, at a snapshot's moment.
  WindowFetcher(ReadPath& path, const Moment& moment, bool upward, std::string_view limit,
                Window& window)
      : path_(path), moment_(moment), upward_(upward), limit_(limit), window_(window) {}

  /// Downward, `from` itself is left out. After a failure, the window has its edge and whatever
  /// could be read.
  Status fetch(std::string_view from);

 private:
  class DeltaCopier;

  [[nodiscard]] std::string_view edge_of(Fences fences) const;
  void end_at_ranges(const RangeSet& removed, std::string_view from);
  Status take_stored_deltas(ScratchRef deltas, std::string_view from);
  void take_deltas(const Segment& segment, std::string_view from);
  void end_at_removed_run(const Segment& segment, DeltaIndex& index, std::string_view from);
  Status add_logged_deltas(LogMerge& log, std::string_view from);
  bool take_cached_slice(const LeafSlice& slice, const Node* previous, std::string_view from);
  Result<bool> read_slice(const LeafSlice& slice, std::string_view from);
  void end_with(const LeafSlice& slice);
  Status load(const LeafRef& leaf, std::string_view from);
  bool read_ahead(WorkerPool* workers);
  void collect(const Descent::Place& place, ReadAhead::Request& request);

  ReadPath& path_;
  const Moment& moment_;
  const bool upward_;
  const std::string_view limit_;
  Window& window_;
  std::size_t batch_ = 0;
};

/// Tells the segments that no key from `begin` up to `end` exists at a snapshot's moment, so that
/// later scans can jump over their removes. Finding that out took `effort` steps.
void note_empty_range(ReadPath& path, const Moment& moment, std::string_view begin,
                      std::string_view end, std::size_t effort);

}  // namespace deltaleaf::internal

#pragma once

#include <array>
#include <span>

#include "format/changes.h"
#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// The segments of a small commit, found before it takes the latch. Their memory is fetched too, so
/// that the searches and cache misses of several writers overlap.
class RouteForecast {
 public:
  RouteForecast(const LiveTree& tree, std::string_view changes)
      : tree_(tree), segments_retired_(tree.segments_retired()) {
    // It ends before the latch is taken, since an append may have to free memory.
    const Epochs::Guard memory = tree.storage().reclaimer.protect_memory();
    std::size_t count = 0;
    Record change;
    for (ChangeReader reader(changes); reader.next(change); ++count) {
      if (count == segments_.size() || range_end(change)) return;
      Segment* const segment = tree.find_segment(change.key);
      if (segment == nullptr) return;
      segment->deltas.expect_append(change.key.size() + change.value.size());
      segments_[count] = segment;
      has_steps_ |= change.kind == Kind::steps;
    }
    count_ = count;
  }

  /// Under the latch: a segment for each change, or nothing if they have to be looked for again.
  [[nodiscard]] std::span<Segment* const> routes() const {
    if (tree_.segments_retired() != segments_retired_) return {};
    const std::span<Segment* const> found(segments_.data(), count_);
    return std::ranges::any_of(found, &Segment::damaged) ? found.first(0) : found;
  }
  [[nodiscard]] bool has_steps() const { return has_steps_; }

 private:
  static constexpr std::size_t kMostChanges = 64;

  const LiveTree& tree_;
  const std::uint64_t segments_retired_;
  std::size_t count_ = 0;
  bool has_steps_ = false;
  std::array<Segment*, kMostChanges> segments_;
};

}  // namespace deltaleaf::internal

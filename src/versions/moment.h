#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/latch.h"
#include "base/range_set.h"
#include "base/store_clock.h"
#include "base/types.h"

namespace deltaleaf::internal {

/// Key ranges in which one snapshot's cursors have found nothing, at some cost.
class EmptyRanges {
 public:
  void add(std::string_view begin, std::string_view end);
  /// If a walk from `key` starts in one, where it comes out.
  std::optional<std::string> far_end(std::string_view key, bool upward);

 private:
  Latch<Rank::empty_ranges> latch_;
  // Guarded by the latch.
  RangeSet ranges_;
};

/// The state that a reader sees: the commits up to `sequence`.
struct Moment {
  explicit Moment(Sequence newest_seen) : sequence(newest_seen) {}
  Moment(const Moment&) = delete;
  Moment& operator=(const Moment&) = delete;
  ~Moment() { delete empty_ranges_.load(std::memory_order_acquire); }

  /// Null until note_empty() has been called.
  [[nodiscard]] EmptyRanges* empty_ranges() const {
    return empty_ranges_.load(std::memory_order_acquire);
  }
  void note_empty(std::string_view begin, std::string_view end) const;

  Sequence sequence;
  /// What has expired by then is not seen. With 0, the clock is read when that matters.
  Time time = 0;
  /// Flushes keep what a snapshot needs. Any other moment can pass while it is being read.
  bool is_snapshot = false;

 private:
  mutable std::atomic<EmptyRanges*> empty_ranges_{nullptr};
};

}  // namespace deltaleaf::internal

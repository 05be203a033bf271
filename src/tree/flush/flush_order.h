#pragma once

#include <atomic>

#include "tree/flush/leaf_update.h"
#include "tree/flush/segment_claim.h"

namespace deltaleaf::internal {

struct FlushCounters {
  std::atomic<std::uint64_t> log_appends{0};
  std::atomic<std::uint64_t> rebases{0};
  std::atomic<std::uint64_t> twig_log_appends{0};
  std::atomic<std::uint64_t> twig_log_drains{0};
  std::atomic<std::uint64_t> records_expired{0};
};

struct FlushOrder {
  /// Store the deltas up to this commit.
  Sequence through = Sequence::none;
  /// Otherwise it may stop earlier, if there are very many.
  bool take_all = false;
  Rewrite rewrite{};
  /// Leave the twig without a log. A rewrite always does.
  bool to_leaves = false;
  /// Its caller comes back for what stays pending, so a twig may get a log in place of a flush.
  bool may_defer = false;

  [[nodiscard]] bool allows_log(const Segment& segment) const {
    return !to_leaves && !rewrite.any() && !segment.damaged && !segment.removes_are_in_the_way &&
           segment.ranges == 0;
  }
};

struct OrderedFlush {
  SegmentClaim segment;
  FlushOrder order;
};

}  // namespace deltaleaf::internal

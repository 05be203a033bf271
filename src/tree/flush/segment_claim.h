#pragma once

#include <mutex>
#include <utility>

#include "tree/live/live_tree.h"

namespace deltaleaf::internal {

/// The right to replace one segment. It ends when the segment is replaced, or else with this.
class SegmentClaim {
 public:
  SegmentClaim() = default;
  /// The caller holds the commit latch, and must not when the claim is destroyed.
  SegmentClaim(LiveTree& tree, Segment& segment) : tree_(&tree), segment_(&segment) {
    tree.queue().claim(segment);
  }
  SegmentClaim(SegmentClaim&& other) noexcept { *this = std::move(other); }
  SegmentClaim& operator=(SegmentClaim&& other) noexcept {
    std::swap(tree_, other.tree_);
    std::swap(segment_, other.segment_);
    return *this;
  }
  ~SegmentClaim() {
    if (segment_ == nullptr) return;
    const std::lock_guard lock(tree_->latch());
    tree_->queue().unclaim(*segment_);
  }

  explicit operator bool() const { return segment_ != nullptr; }
  Segment& operator*() const { return *segment_; }
  Segment* operator->() const { return segment_; }
  void segment_replaced() { segment_ = nullptr; }

 private:
  LiveTree* tree_ = nullptr;
  Segment* segment_ = nullptr;
};

}  // namespace deltaleaf::internal

#include "tree/flush_queue.h"

namespace deltaleaf::internal {

void FlushQueue::update(Segment& segment) {
  if (segment.deltas.empty()) return;
  if (segment.serial == 0) {
    segment.serial = ++serials_;
    by_age_.emplace(Key{number(segment.deltas.oldest()), segment.serial}, &segment);
  }
  leave(segment);
  const std::size_t bytes = segment.deltas.bytes() + segment.held_bytes;
  bytes_ += bytes - segment.queued_bytes;
  if (segment.queued_bytes < 2 * segment_limit_ && bytes >= 2 * segment_limit_) overfull_ += 1;
  segment.queued_bytes = bytes;
  enter(segment);
}

void FlushQueue::remove(Segment& segment) {
  if (segment.serial == 0) return;
  leave(segment);
  by_age_.erase({number(segment.deltas.oldest()), segment.serial});
  bytes_ -= segment.queued_bytes;
  held_bytes_ -= segment.held_bytes;
  if (segment.queued_bytes >= 2 * segment_limit_) overfull_ -= 1;
  publish_fullest();
}

void FlushQueue::claim(Segment& segment) {
  leave(segment);
  segment.claimed = true;
  enter(segment);
}

void FlushQueue::unclaim(Segment& segment) {
  leave(segment);
  segment.claimed = false;
  enter(segment);
}

void FlushQueue::enter(Segment& segment) {
  if (segment.claimed) {
    claimed_bytes_ += segment.queued_bytes;
  } else if (segment.queued_bytes != 0) {
    // Of two that are equally full, the older comes last, and so is flushed first.
    by_size_.emplace(Key{segment.queued_bytes, ~segment.serial}, &segment);
  }
  publish_fullest();
}

void FlushQueue::leave(Segment& segment) {
  if (segment.claimed) {
    claimed_bytes_ -= segment.queued_bytes;
  } else {
    by_size_.erase({segment.queued_bytes, ~segment.serial});
  }
}

void FlushQueue::publish_fullest() {
  fullest_bytes_ = by_size_.empty() ? 0 : by_size_.rbegin()->first.first;
}

Segment* FlushQueue::fullest() const {
  return by_size_.empty() ? nullptr : by_size_.rbegin()->second;
}

Segment* FlushQueue::oldest(Sequence through) const {
  for (const auto& [age, segment] : by_age_) {
    if (age.first > number(through)) break;
    if (!segment->claimed) return segment;
  }
  return nullptr;
}

Segment* FlushQueue::most_removing(Sequence through) const {
  Segment* best = nullptr;
  for (const auto& [age, segment] : by_age_) {
    if (age.first > number(through)) break;
    if (segment->claimed || segment->removes == 0) continue;
    if (best == nullptr ||
        segment->removes * best->deltas.count() > best->removes * segment->deltas.count()) {
      best = segment;
    }
  }
  return best;
}

Sequence FlushQueue::oldest_sequence() const {
  return by_age_.empty() ? Sequence::newest : Sequence{by_age_.begin()->first.first};
}

}  // namespace deltaleaf::internal

#include "tree/live/flush_queue.h"

#include <algorithm>

namespace deltaleaf::internal {

void FlushQueue::update(Segment& segment) {
  if (segment.deltas.empty()) return;
  if (segment.serial == 0) {
    segment.logged_since = std::max(segment.logged_since, segment.deltas.oldest());
    by_age_.emplace(Key{number(segment.logged_since), serials_ + 1}, &segment);
    segment.serial = ++serials_;
    held_bytes_ += segment.held_bytes;
  }
  if (segment.is_cut_off && !segment.damaged) {
    cut_off_.try_emplace(segment.serial, &segment);
    has_cut_off_ = true;
  }
  set_size(segment, segment.damaged ? 0 : segment.deltas.bytes() + segment.held_bytes);
}

void FlushQueue::remove(Segment& segment) {
  if (segment.serial == 0) return;
  set_size(segment, 0);
  forget_cut(segment);
  by_age_.erase({number(segment.logged_since), segment.serial});
  segment.serial = 0;
  held_bytes_ -= segment.held_bytes;
}

void FlushQueue::set_size(Segment& segment, std::size_t bytes) {
  const std::size_t before = segment.queued_bytes;
  // Of two that are equally full, the older comes last, and so is flushed first.
  const Key key{bytes, ~segment.serial};
  if (auto entry = by_size_.extract({before, ~segment.serial}); entry && bytes != 0) {
    entry.key() = key;
    by_size_.insert(std::move(entry));
  } else if (bytes != 0) {
    by_size_.emplace(key, &segment);
  }
  segment.queued_bytes = bytes;
  bytes_ += bytes - before;
  if (segment.claimed) claimed_bytes_ += bytes - before;
  overfull_ += std::size_t{bytes >= 2 * segment_limit_} - std::size_t{before >= 2 * segment_limit_};
  publish_fullest();
}

void FlushQueue::claim(Segment& segment) {
  segment.claimed = true;
  claimed_bytes_ += segment.queued_bytes;
  publish_fullest();
}

void FlushQueue::unclaim(Segment& segment) {
  segment.claimed = false;
  claimed_bytes_ -= segment.queued_bytes;
  publish_fullest();
}

void FlushQueue::mark_damaged(Segment& segment) {
  segment.damaged = true;
  forget_cut(segment);
  set_size(segment, 0);
}

void FlushQueue::set_logged_since(Segment& segment, Sequence sequence) {
  auto entry = by_age_.extract({number(segment.logged_since), segment.serial});
  segment.logged_since = sequence;
  entry.key().first = number(sequence);
  by_age_.insert(std::move(entry));
}

void FlushQueue::publish_fullest() {
  const Segment* segment = fullest();
  fullest_bytes_ = segment == nullptr ? 0 : segment->queued_bytes;
}

Segment* FlushQueue::fullest() const {
  for (auto entry = by_size_.rbegin(); entry != by_size_.rend(); ++entry) {
    if (!entry->second->claimed) return entry->second;
  }
  return nullptr;
}

template <class Suits>
Segment* FlushQueue::oldest_that(Sequence through, Suits suits) const {
  for (const auto& [age, segment] : by_age_) {
    if (age.first > number(through)) break;
    if (!segment->damaged && suits(*segment)) return segment;
  }
  return nullptr;
}

Segment* FlushQueue::oldest(Sequence through) const {
  return oldest_that(through, [](const Segment& segment) { return !segment.claimed; });
}

Segment* FlushQueue::mostly_removes(Sequence through) const {
  return oldest_that(through, [](const Segment& segment) {
    return !segment.claimed &&
           (segment.ranges != 0 || 2 * segment.removes > segment.deltas.count());
  });
}

Segment* FlushQueue::emptied(Sequence through) const {
  return oldest_that(through,
                     [](const Segment& segment) { return !segment.claimed && segment.emptied; });
}

Segment* FlushQueue::cut_off(Sequence through, bool claimed_too) const {
  for (const auto& [serial, segment] : cut_off_) {
    if ((claimed_too || !segment->claimed) && segment->deltas.oldest() <= through) return segment;
  }
  return nullptr;
}

void FlushQueue::forget_cut(const Segment& segment) {
  if (!segment.is_cut_off) return;
  cut_off_.erase(segment.serial);
  has_cut_off_ = !cut_off_.empty();
}

Sequence FlushQueue::oldest_logged() const {
  return by_age_.empty() ? Sequence::newest : Sequence{by_age_.begin()->first.first};
}

Sequence FlushQueue::oldest_flushable() const {
  const Segment* segment = oldest_that(Sequence::newest, [](const Segment&) { return true; });
  return segment == nullptr ? Sequence::newest : segment->logged_since;
}

Sequence FlushQueue::oldest_slice(std::size_t bytes, Sequence limit) const {
  Sequence low = oldest_flushable();
  if (bytes >= bytes_ || low >= limit) return limit;
  for (Sequence high = limit; low < high;) {
    const Sequence middle = high - (number(high) - number(low)) / 2;
    std::size_t total = 0;
    for_each([&](const Segment& segment) {
      if (!segment.damaged) total += segment.deltas.bytes_through(middle);
    });
    if (total <= bytes) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace deltaleaf::internal

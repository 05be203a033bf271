#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "tree/live/live_nodes.h"

namespace deltaleaf::internal {

/// Carries the deltas that a flush left pending over to the segments that replace theirs.
class Leftovers {
 public:
  Leftovers(Pool& pool, std::span<Segment* const> old, std::span<const Shared<Segment>> fresh)
      : pool_(pool), old_(old), fresh_(fresh) {
    for (const Segment* segment : old) {
      readers_.emplace_back(segment->deltas).skip_through(fresh[0]->flushed());
    }
  }

  /// Copies what is there now, in the order of the commits.
  void copy() {
    while (true) {
      DeltaBuffer::Delta oldest{.sequence = Sequence::newest};
      std::size_t source = readers_.size();
      for (std::size_t i = 0; i < readers_.size(); ++i) {
        if (DeltaBuffer::Delta delta; readers_[i].peek(delta) && delta.sequence < oldest.sequence) {
          oldest = delta;
          source = i;
        }
      }
      if (source == readers_.size()) return;
      readers_[source].advance(oldest);
      place(*old_[source], oldest);
    }
  }

 private:
  void place(const Segment& source, DeltaBuffer::Delta delta) {
    Record& record = delta.record;
    if (const std::optional<std::string_view> end = range_end(record)) {
      const auto [lower, upper] = source.whole_range(record.key, *end);
      for (const Shared<Segment>& target : fresh_) {
        if (target->fences().overlaps({lower, upper}))
          target->append_range(pool_, delta.sequence, {lower, upper});
      }
      return;
    }
    const std::string_view prefix = source.prefix();
    Segment* target = fresh_[0].get();
    if (fresh_.size() > 1 || target->prefix().size() != prefix.size()) {
      const std::string_view key(key_.data(),
                                 copy_bytes(copy_bytes(key_.data(), prefix), record.key));
      target = std::ranges::partition_point(fresh_, [&](const auto& segment) {
                 return !segment->fences().below_upper(key);
               })->get();
      record.key = after(key, target->prefix().size());
    }
    target->append(pool_, delta.sequence, record);
  }

  Pool& pool_;
  std::span<Segment* const> old_;
  std::span<const Shared<Segment>> fresh_;
  std::vector<DeltaBuffer::Reader> readers_;
  std::array<char, kMaxStoredKeySize> key_;
};

}  // namespace deltaleaf::internal

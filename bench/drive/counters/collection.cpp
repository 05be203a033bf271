#include "drive/counters/collection.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "drive/counters/measurement.h"
#include "drive/text.h"
#include "program/sizes.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::size_t kLeastSlices = 4;
constexpr std::size_t kMostSlices = 24;
constexpr std::size_t kComparedSlices = 3;
constexpr double kTolerance = 0.05;
/// An exact media counter has stalled if it stands still while the host writes this many slices.
constexpr std::uint64_t kStalledSlices = 2;

bool media_moved(const Reading& before, const Reading& after) {
  return before.media.value_or(Tally{}).bytes != after.media.value_or(Tally{}).bytes ||
         before.uncalibrated.value_or(Steps{}).media != after.uncalibrated.value_or(Steps{}).media;
}

}  // namespace

CollectionWatch::CollectionWatch(CounterSource source, std::uint64_t free_flash)
    : source_(std::move(source)),
      slice_bytes_(free_flash / 2),
      slice_start_(source_.read()),
      last_move_(slice_start_) {}

void CollectionWatch::poll() {
  if (seconds_since(polled_at_) < source_.poll_seconds()) return;
  const Reading now = source_.read();
  polled_at_ = Clock::now();
  if (media_moved(last_move_, now)) {
    last_move_ = now;
    moved_at_ = polled_at_;
  }
  const bool exact = source_.settle_seconds == 0;
  const Measurement slice = measure(slice_start_, now);
  const bool went_backwards = !slice.host;
  stalled_ = went_backwards ||
             (exact ? now.host.bytes - last_move_.host.bytes > kStalledSlices * slice_bytes_
                    : seconds_since(moved_at_) > source_.patience_seconds());
  if (!slice.host || !slice.media || slice.host->bytes == 0) return;
  if (slice.media->bytes < slice_bytes_ || !(exact || moved_enough(slice_start_, now))) return;
  slices_.push_back({slice.host->bytes, slice.media->bytes});
  slice_start_ = now;
}

bool CollectionWatch::steady() const {
  if (slices_.size() < kLeastSlices) return false;
  const double lately = sum(kComparedSlices).ratio();
  const auto agrees = [lately](const Slice& slice) {
    return std::abs(slice.ratio() - lately) <= kTolerance * lately;
  };
  return std::ranges::all_of(std::span(slices_).last(kComparedSlices), agrees) &&
         agrees(sum(slices_.size()));
}

bool CollectionWatch::decided() const {
  return steady() || stalled_ || slices_.size() >= kMostSlices;
}

std::uint64_t CollectionWatch::least_media_bytes() const { return kLeastSlices * slice_bytes_; }

std::string CollectionWatch::describe() const {
  if (slices_.size() < kLeastSlices) {
    return "Garbage collection was not steady yet: that takes at least " +
           program::format_size(least_media_bytes()) + " of flash writes" +
           (stalled_ ? ", and the media counter stopped." : ". Leave out --time and --ops.");
  }
  const Slice all = sum(slices_.size());
  return std::string("Garbage collection was ") + (steady() ? "steady" : "not steady") + " after " +
         program::format_size(all.media) + " of flash writes: a host byte cost " +
         format_fixed(all.ratio(), 2) + " in all, and " + format_fixed(slices_.back().ratio(), 2) +
         " at the end.";
}

CollectionWatch::Slice CollectionWatch::sum(std::size_t count) const {
  Slice total;
  for (const Slice& slice : std::span(slices_).last(count)) {
    total.host += slice.host;
    total.media += slice.media;
  }
  return total;
}

}  // namespace deltaleaf::bench::drive

#include "meter/histogram.h"

#include <cmath>

#include "util/numbers.h"

namespace deltaleaf::bench {

void Histogram::merge(const Histogram& other) {
  for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  sum_ += other.sum_;
  max_ = std::max(max_, other.max_);
}

void Histogram::clear() {
  std::ranges::fill(buckets_, 0);
  count_ = sum_ = max_ = 0;
}

std::uint64_t Histogram::percentile(double share) const {
  const std::uint64_t rank = std::max<std::uint64_t>(1, whole(std::ceil(share * real(count_))));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket + 1 < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen < rank) continue;
    const std::size_t dropped = std::max<std::size_t>(bucket >> kPrecision, 1) - 1;
    const std::uint64_t head = bucket - (dropped << kPrecision);
    return std::min(((head + 1) << dropped) - 1, max_);
  }
  return max_;
}

}  // namespace deltaleaf::bench

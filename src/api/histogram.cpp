#include <algorithm>

#include "deltaleaf/stats.h"

namespace deltaleaf {

std::chrono::nanoseconds Histogram::quantile(double fraction) const {
  double rank = (fraction > 0 ? std::min(fraction, 1.0) : 0) * static_cast<double>(count);
  for (std::size_t i = 0; i < kBuckets; ++i) {
    const auto calls = static_cast<double>(buckets[i]);
    if (calls != 0 && rank <= calls) {
      const std::chrono::nanoseconds least =
          i == 0 ? std::chrono::nanoseconds(0) : upper_bound(i - 1);
      return least + std::chrono::round<std::chrono::nanoseconds>((upper_bound(i) - least) *
                                                                  (rank / calls));
    }
    rank -= calls;
  }
  return {};
}

}  // namespace deltaleaf

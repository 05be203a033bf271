#include "run/timeline.h"

#include <string_view>

namespace deltaleaf::bench {
namespace {

bool same_phase(const Sample& a, const Sample& b) { return std::string_view(a.phase) == b.phase; }

}  // namespace

void Timeline::add(const Sample& sample) {
  const std::size_t count = samples_.size();
  if (count >= 2 && same_phase(samples_[count - 2], sample) &&
      samples_.back().seconds - samples_[count - 2].seconds < interval_) {
    samples_.pop_back();
  }
  if (samples_.size() == kMaxSamples) {
    std::size_t kept = 1;
    for (std::size_t i = 1; i < kMaxSamples; ++i) {
      const bool edge = i + 1 == kMaxSamples || !same_phase(samples_[kept - 1], samples_[i + 1]);
      if (edge || i % 2 == 0) samples_[kept++] = samples_[i];
    }
    samples_.resize(kept);
    interval_ = (sample.seconds - samples_.front().seconds) / real(kept);
  }
  samples_.push_back(sample);
}

}  // namespace deltaleaf::bench

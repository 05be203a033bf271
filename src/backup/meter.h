#pragma once

#include <algorithm>
#include <cstdint>

#include "base/types.h"
#include "deltaleaf/options.h"

namespace deltaleaf::internal {

/// Tells a Progress of each MiB. A total of 0 is not known.
class ProgressMeter {
 public:
  ProgressMeter(const Progress& progress, std::uint64_t total)
      : progress_(progress), total_(total) {}

  /// It calls the program's code, so hold no guard.
  void add(std::uint64_t bytes) {
    done_ += bytes;
    if (!progress_ || done_ < told_ + kMiB) return;
    progress_(told_ = done_, total_ == 0 ? 0 : std::max(done_, total_));
  }
  void finish() const {
    if (progress_) progress_(done_, done_);
  }

 private:
  const Progress& progress_;
  const std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::uint64_t told_ = 0;
};

}  // namespace deltaleaf::internal

#pragma once

#include <atomic>

#include "base/errors.h"
#include "store/reserve.h"

namespace deltaleaf::internal {

/// Whether the device has run out of space. From the first write that fails for it, puts are
/// refused and the reserve is free for other work, until the reserve has been written again.
class FullDevice {
 public:
  explicit FullDevice(Reserve& reserve) : reserve_(reserve) {}

  [[nodiscard]] bool is_full() const { return full_.load(std::memory_order_acquire); }
  void clear() { full_.store(false, std::memory_order_release); }

  void note() {
    const std::lock_guard lock(mutex_);
    full_.store(true, std::memory_order_release);
    if (reserve_.release()) ++releases_;
  }

  /// Runs `work`, and once more if it lacked space and the reserve has been released since.
  template <class Work>
  Status attempt(Work work) {
    const unsigned releases = releases_;
    Status status = work();
    if (!failed_with(status, ErrorCode::no_space)) return status;
    note();
    return releases_ != releases ? work() : status;
  }

 private:
  Reserve& reserve_;
  std::mutex mutex_;
  std::atomic<bool> full_{false};
  std::atomic<unsigned> releases_{0};
};

}  // namespace deltaleaf::internal

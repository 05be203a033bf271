#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "io/transfer.h"

namespace deltaleaf::internal {

class Ring;

/// Lends a few rings, made on demand, to any number of threads.
class RingPool {
 public:
  /// For a pool that several files share.
  static constexpr int kAnyFile = -1;

  RingPool(int fd, bool wanted);
  RingPool(const RingPool&) = delete;
  RingPool& operator=(const RingPool&) = delete;
  ~RingPool();

  /// False if io_uring was not wanted, or has been refused.
  [[nodiscard]] bool usable() const { return usable_.load(std::memory_order_relaxed); }

  /// Sets the outcomes of the transfers that a ring took. The caller finishes the others.
  void run(int fd, Direction direction, std::span<Transfer> transfers);

 private:
  static constexpr std::size_t kMaxRings = 16;

  Ring* borrow();
  void give_back(Ring* ring, bool works);
  bool add_ring();

  const int fd_;
  const pid_t creator_;
  std::atomic<bool> usable_ = false;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t limit_ = kMaxRings;
  std::vector<std::unique_ptr<Ring>> rings_;
  std::vector<Ring*> idle_;
};

}  // namespace deltaleaf::internal

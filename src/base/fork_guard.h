#pragma once

#include <atomic>

namespace deltaleaf::internal {

/// Notices that the process has forked and this is the child, at the cost of one load. The child
/// has none of the parent's threads, and must leave its store alone.
class ForkGuard {
 public:
  ForkGuard();

  [[nodiscard]] bool in_child() const { return forks_.load(std::memory_order_relaxed) != born_; }

 private:
  static inline std::atomic<unsigned> forks_{0};
  unsigned born_ = forks_.load();
};

}  // namespace deltaleaf::internal

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "base/latch.h"
#include "base/shards.h"

namespace deltaleaf::internal {

/// Tells when every thread that could have seen something has left. Threads announce themselves
/// with a Guard; what was unlinked in epoch e is out of everyone's reach from epoch e + 2.
class Epochs {
 public:
  class Guard {
   public:
    Guard() = default;
    Guard(Guard&& other) noexcept : count_(std::exchange(other.count_, nullptr)) {}
    Guard& operator=(Guard&& other) noexcept {
      std::swap(count_, other.count_);
      return *this;
    }
    ~Guard() {
      if (count_ != nullptr) count_->fetch_sub(1, std::memory_order_release);
    }

   private:
    friend class Epochs;
    explicit Guard(std::atomic<std::uint32_t>& count) : count_(&count) {}

    std::atomic<std::uint32_t>* count_ = nullptr;
  };

  [[nodiscard]] Guard enter() {
    Shard& shard = shards_[this_shard()];
    while (true) {
      const std::uint64_t epoch = epoch_.load();
      std::atomic<std::uint32_t>& count = shard.inside[epoch & 1];
      count.fetch_add(1);
      if (epoch_.load() == epoch) return Guard(count);
      count.fetch_sub(1);
    }
  }

  /// The current epoch. Threads that enter a later one see all that the caller did before.
  std::uint64_t stamp() { return epoch_.fetch_add(0); }

  /// Moves on by up to two epochs without waiting, and returns the epoch reached.
  std::uint64_t advance();
  /// Waits until the threads that are inside now have left. The caller must be outside.
  void wait_for_all();

 private:
  struct alignas(kCacheLine) Shard {
    std::array<std::atomic<std::uint32_t>, 2> inside{};
  };

  alignas(kCacheLine) std::atomic<std::uint64_t> epoch_{0};
  std::array<Shard, kShards> shards_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "base/latch.h"
#include "base/shards.h"

namespace deltaleaf::internal {

/// Lets readers have a twig's log drained once reading it has cost about what that does. It keeps
/// no account for each twig: the one that is charged most is the likeliest to be named.
class DrainRequests {
 public:
  // What reading a log costs, in units of one step over a delta.
  static constexpr std::size_t kCostOfLookup = 1;
  static constexpr std::size_t kCostOfWindow = 16;
  static constexpr std::size_t kCostOfBlock = 8;

  /// True if the twig of `key` is now to be drained.
  bool charge(std::string_view key, std::size_t cost) {
    std::atomic<std::size_t>& spent = shards_[this_shard()].spent;
    const std::size_t total = spent.load(std::memory_order_relaxed) + cost;
    spent.store(total < kCostOfDrain ? total : 0, std::memory_order_relaxed);
    if (total < kCostOfDrain) return false;
    const std::lock_guard lock(latch_);
    key_ = key;
    has_one_ = true;
    return true;
  }

  [[nodiscard]] bool has_one() const { return has_one_; }
  std::optional<std::string> take() {
    if (!has_one_) return std::nullopt;
    const std::lock_guard lock(latch_);
    has_one_ = false;
    return std::exchange(key_, std::nullopt);
  }

 private:
  static constexpr std::size_t kCostOfDrain = 16384;

  struct alignas(kCacheLine) Shard {
    std::atomic<std::size_t> spent{0};
  };

  std::array<Shard, kShards> shards_;
  Latch<Rank::drain_requests> latch_;
  // The latch guards these.
  std::optional<std::string> key_;
  Published<bool> has_one_;
};

}  // namespace deltaleaf::internal

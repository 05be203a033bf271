#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/types.h"

namespace deltaleaf::internal {

inline constexpr std::size_t kShards = 32;

/// Spreads threads over kShards cache lines, so that readers write to no common one.
inline std::size_t this_shard() {
  static std::atomic<std::size_t> threads{0};
  thread_local std::size_t shard = kShards;
  if (shard == kShards) [[unlikely]] {
    shard = threads.fetch_add(1, std::memory_order_relaxed) % kShards;
  }
  return shard;
}

/// A few counters that readers add to. They share each thread's cache line, so that a store, of
/// which a process may have a thousand, has one set of those.
class CounterShards {
 public:
  enum class Name : std::uint8_t { hits, deltas_skipped, operands_read, reads, bytes_read };

 private:
  friend class ShardedCounter;

  struct alignas(kCacheLine) Shard {
    std::array<std::atomic<std::uint64_t>, kCacheLine / sizeof(std::uint64_t)> values{};
  };
  std::array<Shard, kShards> shards_;
};

class ShardedCounter {
 public:
  ShardedCounter(CounterShards& all, CounterShards::Name name)
      : all_(all), index_(static_cast<std::size_t>(name)) {}

  void add(std::uint64_t n = 1) {
    all_.shards_[this_shard()].values[index_].fetch_add(n, std::memory_order_relaxed);
  }

  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const auto& shard : all_.shards_)
      sum += shard.values[index_].load(std::memory_order_relaxed);
    return sum;
  }

 private:
  CounterShards& all_;
  const std::size_t index_;
};

/// A number that one thread at a time changes, under some lock, and any thread may read.
template <class T>
class Published {
 public:
  Published(T value = {}) : value_(value) {}
  operator T() const { return value_.load(std::memory_order_acquire); }
  Published& operator=(T value) {
    value_.store(value, std::memory_order_release);
    return *this;
  }
  void operator+=(T n) { *this = value_.load(std::memory_order_relaxed) + n; }
  void operator-=(T n) { *this = value_.load(std::memory_order_relaxed) - n; }

 private:
  std::atomic<T> value_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>

#include "base/types.h"
#include "deltaleaf/stats.h"

namespace deltaleaf::internal {

/// A Histogram that any thread may add to.
class Timings {
 public:
  void add(std::chrono::nanoseconds time, std::uint64_t weight) {
    const auto nanoseconds = static_cast<std::uint64_t>(std::max<std::int64_t>(time.count(), 0));
    const auto bucket = static_cast<std::size_t>(std::bit_width(
        nanoseconds / static_cast<std::uint64_t>(Histogram::upper_bound(0).count())));
    buckets_[std::min(bucket, buckets_.size() - 1)].fetch_add(weight, std::memory_order_relaxed);
    total_.fetch_add(weight * nanoseconds, std::memory_order_relaxed);
  }

  [[nodiscard]] Histogram read() const {
    Histogram histogram{.total = std::chrono::nanoseconds(total_.load())};
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      histogram.buckets[i] = buckets_[i].load(std::memory_order_relaxed);
      histogram.count += histogram.buckets[i];
    }
    return histogram;
  }

 private:
  std::atomic<std::uint64_t> total_{0};
  std::array<std::atomic<std::uint64_t>, Histogram::kBuckets> buckets_{};
};

/// For calls that take little longer than reading the clock, and that many threads make at once.
class SampledTimings : public Timings {
 public:
  /// How many calls the next one stands for. Mostly it is 0.
  std::uint64_t next_weight() {
    constexpr std::uint32_t kAllTimed = 4096;
    constexpr int kSampleBits = 6;
    if (timed_.load(std::memory_order_relaxed) < kAllTimed) [[unlikely]] {
      timed_.fetch_add(1, std::memory_order_relaxed);
      return 1;
    }
    // At random, or a program whose calls come in a cycle would have only some kinds timed.
    thread_local std::uint64_t random = 0;
    if (random == 0) [[unlikely]] {
      random = scatter(reinterpret_cast<std::uintptr_t>(&random));
    }
    random = random * 6364136223846793005U + 1442695040888963407U;
    return random >> (64 - kSampleBits) == 0 ? 1U << kSampleBits : 0;
  }

 private:
  // Soon it is only read, so it stays apart from the counts.
  alignas(kCacheLine) std::atomic<std::uint32_t> timed_{0};
};

/// Times its own life.
class Stopwatch {
 public:
  explicit Stopwatch(Timings& timings, std::uint64_t weight = 1)
      : timings_(timings), weight_(weight) {
    if (weight != 0) start_ = std::chrono::steady_clock::now();
  }
  explicit Stopwatch(SampledTimings& timings) : Stopwatch(timings, timings.next_weight()) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    if (weight_ != 0) timings_.add(std::chrono::steady_clock::now() - start_, weight_);
  }

 private:
  Timings& timings_;
  const std::uint64_t weight_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace deltaleaf::bench {

/// A high dynamic range histogram: 128 equal buckets for each power of two, so that a percentile
/// is too high by less than 1%. Values past 2^42 (73 minutes of nanoseconds) share the last.
class Histogram {
 public:
  Histogram() : buckets_(bucket_of(kLargest) + 1) {}

  void add(std::uint64_t value) {
    ++buckets_[bucket_of(std::min(value, kLargest))];
    ++count_;
    sum_ += value;
    max_ = std::max(max_, value);
  }
  void merge(const Histogram& other);
  void clear();

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t max() const { return max_; }
  /// These require a value.
  [[nodiscard]] std::uint64_t mean() const { return sum_ / count_; }
  /// The least bucket bound that `share` of the values do not pass.
  [[nodiscard]] std::uint64_t percentile(double share) const;

 private:
  static constexpr unsigned kPrecision = 7;
  static constexpr std::uint64_t kLargest = (std::uint64_t{1} << 42) - 1;

  static std::size_t bucket_of(std::uint64_t value) {
    const auto dropped = static_cast<std::size_t>(std::bit_width(value >> (kPrecision + 1)));
    return (dropped << kPrecision) + (value >> dropped);
  }

  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
  std::uint64_t max_ = 0;
};

}  // namespace deltaleaf::bench

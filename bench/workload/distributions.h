#pragma once

#include <array>
#include <cstdint>

#include "workload/random.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

/// YCSB's hash: the absolute value of 64-bit FNV-1a over the number's little-endian bytes.
std::uint64_t ycsb_hash(std::uint64_t number);

/// Ranks from 0, with rank r about as likely as (r + 1)^-constant. This is the method of Gray et
/// al. ("Quickly generating billion-record synthetic databases"), which YCSB uses.
class Zipf {
 public:
  /// YCSB draws from this many ranks, and hashes them onto the records.
  static constexpr std::uint64_t kScrambledItems = 10'000'000'000;

  Zipf(std::uint64_t items, double constant);

  [[nodiscard]] std::uint64_t draw(Random& random) const;
  void add_item();

 private:
  void update_eta();

  std::uint64_t items_;
  double constant_;
  double zeta_;
  double zeta_of_two_;
  double eta_ = 0;
};

class RangeSampler {
 public:
  explicit RangeSampler(const Range& range);

  [[nodiscard]] bool fixed() const { return range_.min == range_.max; }
  [[nodiscard]] std::uint64_t draw(Random& random) const {
    if (fixed()) return range_.min;
    if (range_.zipf) return range_.min + zipf_.draw(random);
    if (range_.pareto) return draw_pareto(random);
    return range_.min + random.below(range_.max - range_.min + 1);
  }

 private:
  [[nodiscard]] std::uint64_t draw_pareto(Random& random) const;

  Range range_;
  Zipf zipf_;
};

/// A seeded order of the numbers below `size` that needs no memory.
class Shuffle {
 public:
  Shuffle(std::uint64_t size, std::uint64_t seed);

  [[nodiscard]] std::uint64_t at(std::uint64_t position) const;

 private:
  std::uint64_t size_;
  std::uint64_t key_;
  std::uint64_t mask_;
  unsigned shift_;
};

/// The keys of mixgraph (Cao et al., FAST '20): 30 ranges of records, whose weights fall as the sum
/// of two exponentials, and a power law within each.
class MixgraphKeys {
 public:
  MixgraphKeys(std::uint64_t records, std::uint64_t seed);

  [[nodiscard]] std::uint64_t draw(Random& random) const;

 private:
  static constexpr std::size_t kRanges = 30;

  std::uint64_t records_;
  /// The weights of the ranges in key order, each summed with those before it.
  std::array<double, kRanges> summed_weights_{};
};

}  // namespace deltaleaf::bench

#include "workload/distributions.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "util/numbers.h"

namespace deltaleaf::bench {
namespace {

// The sum of i^-constant for i from 1 to `items`: the first terms one by one, and the rest as an
// integral with Euler and Maclaurin's corrections.
double zeta(std::uint64_t items, double constant) {
  const std::uint64_t head = std::min<std::uint64_t>(items, 256);
  double sum = 0;
  for (std::uint64_t i = 1; i <= head; ++i) sum += std::pow(real(i), -constant);
  const auto tail = [constant](double x) {
    return std::pow(x, -constant) * (x / (1 - constant) + 0.5 - constant / (12 * x));
  };
  return sum + tail(real(items)) - tail(real(head));
}

}  // namespace

std::uint64_t ycsb_hash(std::uint64_t number) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    hash = (hash ^ ((number >> shift) & 0xff)) * 0x100000001b3;
  }
  return hash >> 63 == 0 ? hash : -hash;
}

Zipf::Zipf(std::uint64_t items, double constant)
    : items_(items),
      constant_(constant),
      zeta_(zeta(items, constant)),
      zeta_of_two_(zeta(2, constant)) {
  update_eta();
}

void Zipf::update_eta() {
  if (items_ <= 2) return;
  eta_ = (1 - std::pow(2 / real(items_), 1 - constant_)) / (1 - zeta_of_two_ / zeta_);
}

void Zipf::add_item() {
  zeta_ += std::pow(real(++items_), -constant_);
  update_eta();
}

std::uint64_t Zipf::draw(Random& random) const {
  const double unit = random.unit();
  if (unit * zeta_ < 1) return 0;
  if (unit * zeta_ < zeta_of_two_) return std::min<std::uint64_t>(1, items_ - 1);
  const double position = std::pow(eta_ * unit - eta_ + 1, 1 / (1 - constant_));
  return std::min(whole(real(items_) * position), items_ - 1);
}

RangeSampler::RangeSampler(const Range& range)
    : range_(range), zipf_(range.max - range.min + 1, AccessSpec{}.zipf_constant) {}

// As in db_bench, a short draw is raised to the least, and a long one wraps around.
std::uint64_t RangeSampler::draw_pareto(Random& random) const {
  const auto [shape, scale] = range_.pareto.value_or(Pareto{});
  const double drawn = std::ceil(scale * (std::pow(1 - random.unit(), -shape) - 1) / shape);
  const double most = real(range_.max);
  return std::max(range_.min, whole(drawn > most ? std::fmod(drawn, most) : drawn));
}

Shuffle::Shuffle(std::uint64_t size, std::uint64_t seed)
    : size_(size),
      key_(Random(seed, 0).next()),
      mask_(std::bit_ceil(size) - 1),
      shift_(static_cast<unsigned>(std::popcount(mask_)) / 2 + 1) {}

// Each step permutes the numbers up to the mask, so repeating them until the result is below the
// size permutes those.
std::uint64_t Shuffle::at(std::uint64_t position) const {
  do {
    for (int round = 0; round < 3; ++round) {
      position = ((position + std::rotr(key_, 21 * round)) * 0x9e3779b97f4a7c15) & mask_;
      position ^= position >> shift_;
    }
  } while (position >= size_);
  return position;
}

MixgraphKeys::MixgraphKeys(std::uint64_t records, std::uint64_t seed) : records_(records) {
  const Shuffle ranks(kRanges, seed);
  double sum = 0;
  for (std::size_t range = 0; range < kRanges; ++range) {
    const double rank = real(ranks.at(range) + 1);
    sum += 14.18 * std::exp(-2.917 * rank) + 0.0164 * std::exp(-0.08082 * rank);
    summed_weights_[range] = sum;
  }
}

std::uint64_t MixgraphKeys::draw(Random& random) const {
  const auto* const found =
      std::ranges::lower_bound(summed_weights_, random.unit() * summed_weights_.back());
  const auto range = static_cast<std::uint64_t>(found - summed_weights_.begin());
  const std::uint64_t begin = records_ * range / kRanges;
  const std::uint64_t size = std::max<std::uint64_t>(1, records_ * (range + 1) / kRanges - begin);
  // Like db_bench, this inverts the power law at as many points as the range has records.
  const double share = real(random.below(size)) / real(size);
  const std::uint64_t rank = whole(std::ceil(std::pow(share / 0.002312, 1 / 0.3467)));
  return begin + scramble(rank) % size;
}

}  // namespace deltaleaf::bench

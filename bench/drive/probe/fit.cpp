#include "drive/probe/fit.h"

#include <algorithm>
#include <cmath>

#include "drive/target/block_buffer.h"
#include "util/check.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::size_t kSampleBlocks = 4;

std::vector<Packing> candidates() {
  std::vector<Packing> all;
  for (const Codec codec : {Codec::zstd, Codec::deflate}) {
    for (std::uint32_t least = 0; least < kBlockSize; least = std::max(2 * least, 32U)) {
      for (std::uint32_t rounding = 1; rounding < kBlockSize; rounding *= 2) {
        all.push_back({.codec = codec, .min_stored_size = least, .rounding = rounding});
      }
    }
  }
  all.push_back({.codec = Codec::none});
  return all;
}

/// The overhead adds the same to every block, so the best one is the mean difference.
Fit fit_overhead(const Packing& packing, const std::vector<BlockCost>& measured,
                 std::vector<BlockBuffer>& samples) {
  const BlockMeter meter = checked(BlockMeter::create(packing));
  const auto rows = static_cast<double>(measured.size());
  Fit fit{packing};
  double excess = 0;
  for (std::size_t row = 0; row < measured.size(); ++row) {
    const std::uint64_t total = meter.cost(samples[row].bytes(0, kSampleBlocks));
    fit.costs.push_back(static_cast<double>(total) / kSampleBlocks);
    excess += (measured[row].cost - fit.costs.back()) / rows;
  }
  const double overhead = std::clamp(std::round(excess), 0.0, double{kBlockSize});
  fit.packing.block_overhead = static_cast<std::uint32_t>(overhead);
  double squares = 0;
  for (std::size_t row = 0; row < measured.size(); ++row) {
    fit.costs[row] += overhead;
    squares += std::pow(measured[row].cost - fit.costs[row], 2);
  }
  fit.misfit = std::sqrt(squares / rows);
  return fit;
}

std::ptrdiff_t options_changed(const Fit& fit) {
  const Packing& packing = fit.packing;
  return std::ranges::count(std::array{packing.codec == Codec::deflate, packing.rounding != 1,
                                       packing.min_stored_size != 0, packing.block_overhead != 0},
                            true);
}

}  // namespace

Fit fit_packing(const std::vector<BlockCost>& measured) {
  std::vector<BlockBuffer> samples;
  double least_error = kBlockSize;
  for (const BlockCost& block : measured) {
    samples.emplace_back(kSampleBlocks, block.random_bytes);
    least_error = std::min(least_error, block.error);
  }
  std::vector<Fit> fits;
  for (const Packing& packing : candidates()) {
    fits.push_back(fit_overhead(packing, measured, samples));
  }
  // Samples of one length differ by a byte or so, even where the counters are exact.
  const double good_enough = std::ranges::min(fits, {}, &Fit::misfit).misfit + 1 + least_error / 2;
  std::erase_if(fits, [&](const Fit& fit) { return fit.misfit > good_enough; });
  return std::ranges::min(
      fits, {}, [](const Fit& fit) { return std::pair(options_changed(fit), fit.misfit); });
}

std::string to_flags(const Packing& packing) {
  return "--codec " + std::string(to_string(packing.codec)) + " --min-stored-size " +
         std::to_string(packing.min_stored_size) + " --rounding " +
         std::to_string(packing.rounding) + " --block-overhead " +
         std::to_string(packing.block_overhead);
}

}  // namespace deltaleaf::bench::drive

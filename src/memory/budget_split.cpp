#include "memory/budget_split.h"

#include <algorithm>
#include <mutex>

namespace deltaleaf::internal {
namespace {

constexpr double kFade = 0.9;
constexpr double kMaxCacheShare = 0.9;
// A miss costs a whole read, where a smaller buffer costs each write a fraction of one.
constexpr double kReadWeight = 1.5;
// A cache that hardly hits is worth keeping only for its inner nodes.
constexpr double kPoorHitRate = 0.1;
constexpr double kPoorCacheShare = 0.3;
// And not even for those, if all the budget could not hold them.
constexpr std::uint64_t kPageBytesPerTwigByte = 256;
constexpr double kUselessCacheShare = 0.03;
// Far apart, and for a slow mean, since twigs gain or lose their logs at each change.
constexpr double kRareReads = 1.0 / 32;
constexpr double kFrequentReads = 1.0 / 8;
constexpr double kSlowFade = 0.97;
constexpr std::size_t kWarmUpSteps = 256;

double fade(double& count, std::uint64_t total, std::uint64_t& seen) {
  // Callers race, so a total may be older than the last.
  count = count * kFade + static_cast<double>(total - std::min(total, seen));
  seen = std::max(seen, total);
  return count;
}

}  // namespace

void BudgetSplit::observe(const Report& store, Traffic& seen, std::size_t cached_bytes) {
  const Traffic& totals = store.totals;
  const std::lock_guard lock(latch_);
  const double writes = fade(writes_, totals.writes, seen.writes);
  const double hits = fade(hits_, totals.hits, seen.hits);
  const double reads = hits + fade(misses_, totals.misses, seen.misses);
  part_of_reads_ = kSlowFade * part_of_reads_ + (1 - kSlowFade) * reads / (reads + writes + 1);
  reads_are_rare_ = part_of_reads_ < (reads_are_rare_ ? kFrequentReads : kRareReads);
  double share = std::min(kMaxCacheShare, kReadWeight * reads / (reads + writes + 1));
  if (hits < kPoorHitRate * reads && writes > kPoorHitRate * reads) {
    const bool twigs_fit = store.data_per_memory < kPageBytesPerTwigByte;
    share = std::min(share, twigs_fit ? kPoorCacheShare : kUselessCacheShare);
  }
  const std::size_t step = plan_.cache_share_step;
  held_back_ -= held_back_ / kWarmUpSteps;
  cache_allowance_ = std::max(
      held_back_, std::min({static_cast<std::size_t>(share * static_cast<double>(plan_.budget)),
                            cached_bytes + 2 * step, cache_allowance_ + step}));
}

}  // namespace deltaleaf::internal

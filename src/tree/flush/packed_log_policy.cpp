#include "tree/flush/packed_log_policy.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// With less data, every flush brings its leaves enough to rebase them for.
constexpr std::uint64_t kBudgetsOfPackedData = 2;
// A rebase writes 1 ÷ this for each byte of the log, and the file is larger by half of this.
constexpr double kLogToPages = 1.1;
constexpr double kMostRuns = 72;
// A log that is parted is encoded anew, and its blocks must still be counted in a byte.
constexpr double kMostLogBlocks = 224;
constexpr double kLeastLogBlocks = 4;
// Parting a log on a full device has only the headroom to work in.
constexpr double kTreePerLog = 32;
// A key's bits in its filter, and its share of the entry and of the ends of blocks that stay empty.
constexpr double kSummaryBytesPerKey = 2;
constexpr std::size_t kMostLogWeight = 4 * kMiB;
constexpr std::size_t kFewestLeavesPerTwig = 24;

struct LeafTotals {
  double weight = 0;
  double page_bytes = 0;
  double page_blocks = 0;
  double large_bytes = 0;
  double records = 0;

  explicit LeafTotals(std::span<const Entry<LeafRef>> leaves) {
    for (const auto& [separator, leaf] : leaves) {
      weight += leaf.weight;
      page_bytes += leaf.page_bytes;
      page_blocks += leaf.page_blocks;
      large_bytes += leaf.large_bytes;
      records += leaf.page_records;
    }
  }
};

// Twigs that drained together would all hold old and new pages at once, and lengthen the file. So
// their first logs differ widely, and later ones a little.
double stagger(std::span<const Entry<LeafRef>> leaves, NewLog kind) {
  constexpr std::uint64_t kSteps = 1024;
  const LeafRef& leaf = leaves.front().ref;
  const double chance =
      static_cast<double>(scatter(number(leaf.extent) + leaf.page_checksum) % kSteps) / kSteps;
  return 1 - chance * (kind == NewLog::first ? 0.8 : 0.25);
}

}  // namespace

bool PackedLogPolicy::is_on() const {
  return tree_.page_bytes() / kBudgetsOfPackedData > plan_.share;
}

bool PackedLogPolicy::is_thin(std::size_t bytes, std::span<const Entry<LeafRef>> leaves) {
  constexpr std::size_t kFewestLeaves = 4;
  return leaves.size() >= kFewestLeaves &&
         4 * static_cast<double>(bytes) <= LeafTotals(leaves).page_bytes;
}

TwigLogRef PackedLogPolicy::new_log(std::span<const Entry<LeafRef>> leaves, NewLog kind) const {
  const LeafTotals totals(leaves);
  const double share = stagger(leaves, kind);
  const auto tree = static_cast<double>(tree_.storage().space.tree_blocks());
  const double blocks = std::max(
      share * std::min({kLogToPages * totals.page_blocks, kMostLogBlocks, tree / kTreePerLog}),
      kLeastLogBlocks);
  const double summary = kSummaryBytesPerKey * totals.records * blocks / totals.page_blocks;
  // A remove may be all that keeps a large value's blocks from being freed.
  const double removes = totals.large_bytes > totals.weight ? 0 : totals.records / 4;
  return {.removes_left = static_cast<std::uint16_t>(std::min<double>(removes, UINT16_MAX)),
          .room = static_cast<std::uint8_t>(
              std::min<double>(summary / kBlockSize + 2, kMostSummaryBlocks)),
          .compression = tree_.storage().geometry.compression,
          .runs_left = static_cast<std::uint8_t>(share * kMostRuns),
          .blocks_left = static_cast<std::uint8_t>(blocks)};
}

// Few deltas are compressed in vain, since those in the log tell what the next ones will take.
bool PackedLogPolicy::may_take(const TwigLogRef& log, std::size_t bytes) const {
  const std::size_t weight = log.weight_kib * kKiB;
  const std::size_t blocks = log.empty() ? 1 : divide_up(bytes * log.delta_blocks, weight + kKiB);
  return log.runs_left != 0 && blocks <= log.blocks_left &&
         weight + bytes <= std::min(plan_.budget / 2, kMostLogWeight);
}

// A flush then brings a twig more than a page, so the blocks that it does not fill cost little. A
// larger twig would only have a longer summary for lookups to read.
std::size_t PackedLogPolicy::leaves_per_twig() const {
  return std::max<std::size_t>(tree_.page_bytes() / plan_.share, kFewestLeavesPerTwig);
}

}  // namespace deltaleaf::internal

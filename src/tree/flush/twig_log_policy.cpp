#include "tree/flush/twig_log_policy.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// With less data, memory gives each leaf about as much at a time as a twig's log would.
constexpr std::uint64_t kBudgetsOfData = 24;
// With less than this, a log saves writes less than it costs readers.
constexpr std::uint64_t kBudgetsOfDataForReaders = 48;
constexpr std::uint64_t kBudgetsOfManyFlushes = 96;
// A drain sorts all of a log, which takes more memory than the smallest deltas do themselves.
constexpr std::size_t kLeastBytesPerDelta = 28;
constexpr std::size_t kLeastLeaves = 8;
constexpr std::size_t kLeastBlocks = 4;
// A log has an eighth of its leaves' pages, and a flush that would fill half of it goes on.
constexpr std::size_t kPagesPerLog = 8;
constexpr std::size_t kLeastFlushesPerLog = 2;

}  // namespace

bool TwigLogPolicy::is_on() const {
  if (mode_ != TwigLogs::automatic) return mode_ == TwigLogs::always;
  if (geometry_.is_packed()) return packed_.is_on();
  const std::uint64_t budgets = split_.reads_are_rare() ? kBudgetsOfData : kBudgetsOfDataForReaders;
  return tree_.page_bytes() / budgets > plan_.share;
}

bool TwigLogPolicy::drains_often() const {
  return !geometry_.is_packed() && is_on() &&
         tree_.page_bytes() / kBudgetsOfManyFlushes <= plan_.share;
}

std::size_t TwigLogPolicy::memory_for_drains(std::size_t flushers) const {
  if (!is_on()) return 0;
  if (!drains_often()) return plan_.twig_log;
  // Sorting and rebasing take large pieces, which come from malloc if the budget has no such hole.
  const std::size_t for_holes = std::min(plan_.twig_log, plan_.budget / 32);
  return std::max<std::size_t>(flushers, 1) * plan_.twig_log + for_holes;
}

bool TwigLogPolicy::is_thin(std::size_t bytes, std::span<const Entry<LeafRef>> leaves) const {
  if (mode_ == TwigLogs::always) return true;
  if (geometry_.is_packed()) return PackedLogPolicy::is_thin(bytes, leaves);
  // A segment that comes near its limit is a hot range, however small the budget.
  return leaves.size() >= kLeastLeaves &&
         bytes * kLeastFlushesPerLog <=
             std::min(room_for(leaves.size()) * kBlockSize, plan_.segment_limit);
}

std::vector<std::span<const Entry<LeafRef>>> TwigLogPolicy::split_for_logs(
    std::span<const Entry<LeafRef>> leaves) const {
  auto nodes = split_into_nodes(leaves);
  if (!geometry_.is_packed()) return nodes;
  const std::size_t usual = packed_.leaves_per_twig();
  std::vector<std::span<const Entry<LeafRef>>> parts;
  for (std::span<const Entry<LeafRef>> rest : nodes) {
    for (std::size_t left = std::max<std::size_t>((rest.size() + usual / 2) / usual, 1); left != 0;
         --left) {
      rest = rest.subspan(parts.emplace_back(rest.first(rest.size() / left)).size());
    }
  }
  return parts;
}

bool TwigLogPolicy::is_small(std::span<const Entry<LeafRef>> leaves) const {
  return node_size(leaves) < kInnerNodeCapacity / 4 &&
         !(geometry_.is_packed() && is_on() && 3 * leaves.size() >= packed_.leaves_per_twig());
}

// With its twig it takes whole extents, so that either can have the other's place later.
std::size_t TwigLogPolicy::room_for(std::size_t leaves) const {
  const std::size_t extent = geometry_.extent_blocks();
  const std::size_t most = plan_.twig_log / kBlockSize;
  const std::size_t wanted = divide_up(leaves * geometry_.page_blocks(), kPagesPerLog);
  const std::size_t extents = std::min(divide_up(wanted, extent), most / extent);
  return std::max(extents, divide_up(kLeastBlocks, extent)) * extent - 1;
}

TwigLogRef TwigLogPolicy::new_log(std::span<const Entry<LeafRef>> leaves, NewLog kind) const {
  if (geometry_.is_packed()) return packed_.new_log(leaves, kind);
  // A remove may be all that keeps a large value's blocks from being freed.
  std::size_t removes = 0;
  if (std::ranges::none_of(leaves,
                           [](const auto& leaf) { return leaf.ref.may_own_large_values; })) {
    for (const Entry<LeafRef>& leaf : leaves) removes += leaf.ref.page_records / 4U;
  }
  return {.removes_left = static_cast<std::uint16_t>(std::min<std::size_t>(removes, UINT16_MAX)),
          .room = static_cast<std::uint8_t>(room_for(leaves.size()))};
}

bool TwigLogPolicy::may_take(const TwigLogRef& log, std::size_t bytes) const {
  if (log.is_packed()) return packed_.may_take(log, bytes) && is_on();
  const std::size_t flushes = mode_ == TwigLogs::always ? 1 : kLeastFlushesPerLog;
  return log.summary_blocks + log.delta_blocks < log.room &&
         bytes * flushes <= log.room * kBlockSize && is_on();
}

bool TwigLogPolicy::takes(const TwigLogRef& log, const TwigLogRun& run) const {
  const std::size_t summary_blocks = log.summary_blocks + run.new_summary_blocks(log);
  const std::size_t delta_blocks = log.delta_blocks + run.blocks();
  if (run.removes() > log.removes_left || summary_blocks > kMostSummaryBlocks) return false;
  if (log.is_packed()) {
    return summary_blocks <= log.room && run.blocks() <= log.blocks_left &&
           log.large_blocks + run.large_blocks() <= std::size_t{log.delta_blocks} + log.blocks_left;
  }
  const std::size_t deltas = run.deltas() * delta_blocks / run.blocks();
  if (!log.empty() && deltas * kLeastBytesPerDelta > plan_.twig_log && drains_often()) return false;
  return summary_blocks + delta_blocks <= log.room && delta_blocks * kBlockSize <= plan_.twig_log;
}

}  // namespace deltaleaf::internal

#include "memory/budget_plan.h"

#include <algorithm>
#include <bit>

#include "base/types.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kTransferUnit = 16 * kKiB;

std::size_t table_size(std::size_t budget, std::size_t budget_per_entry) {
  return std::min(std::bit_ceil(budget / budget_per_entry), std::size_t{1} << 24);
}

}  // namespace

BudgetPlan::BudgetPlan(std::size_t bytes, bool shared)
    : budget(bytes),
      is_shared(shared),
      share(bytes),
      largest_wal_group(std::clamp(round_up(budget / 96, kBlockSize), 16 * kKiB, kMiB)),
      transfer(std::min(round_up(budget / 64, kTransferUnit), kMiB)),
      largest_batch(budget / 4),
      // A larger buffer would rewrite its leaves whole all the same, and only take longer to sort.
      segment_limit(std::clamp(budget / 8, 64 * kKiB, 4 * kMiB)),
      flush_wave(std::min(round_up(budget / (shared ? 128 : 48), kBlockSize), kMiB)),
      sort_array(std::min(budget / 96, 3 * kMiB)),
      most_flushers(std::max<std::size_t>(
          std::min(3 * budget / (4 * kMiB), budget / 5 / (flush_wave + 3 * sort_array)), 1)),
      most_packing_flushers(std::clamp<std::size_t>(budget / (2 * kMiB), 1, most_flushers)),
      twig_log(std::clamp(budget / 8, 128 * kKiB, 256 * kKiB)),
      flush_slack(
          std::max(budget / 48, shared ? std::clamp(budget / 8, kMiB, 32 * kMiB) : 96 * kKiB)),
      flush_lead(budget / 4),
      node_growth_in_overhaul(budget / 64),
      nodes_in_replay(budget / 2),
      cache_buckets(table_size(budget, 2 * kKiB)),
      missed_leaves(table_size(budget, 128 * kKiB)),
      missed_records(table_size(budget, kKiB)),
      cache_slack(shared ? flush_slack / 2 : std::max(budget / 64, 48 * kKiB)),
      ample_room(budget / 4),
      first_cache_share(budget / 6),
      // Small, so that writers never wait for a large part of the deltas to be flushed.
      cache_share_step(budget / 32),
      read_buffers(std::clamp<std::size_t>(budget / (512 * kKiB), 1, 64)),
      read_batch(budget / (shared ? 64 : 16)) {}

std::size_t BudgetPlan::standing(std::size_t flushers) const {
  const std::size_t tables =
      cache_buckets * sizeof(void*) + (missed_leaves + missed_records) * sizeof(std::uint16_t);
  return 2 * wal_group() + std::min(flushers, most_flushers) * (flush_wave + 3 * sort_array) +
         flush_slack + cache_slack + tables + map_blocks() * kBlockSize + map_changes();
}

std::size_t BudgetPlan::held_for_readers() const {
  return kBatchesAhead * read_batch + cursor_seats() * kWindowSize + shelved_windows() +
         past_deltas() + past_directory() + snapshot_pins() + recent_writes();
}

}  // namespace deltaleaf::internal

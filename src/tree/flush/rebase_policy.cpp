#include "tree/flush/rebase_policy.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// A log takes flash too. A full one of this many pages' worth keeps the space below an LSM's. It is
// measured by weight, as a small record compresses worse in a log than between its neighbours.
constexpr double kLogToPage = 1.1;
constexpr double kUsualLogBlocks = 8;

// From 0.5 to 1.5, and fixed for a page's life, so that leaves written together rebase apart.
double jitter(const LeafRef& leaf) {
  constexpr std::uint64_t kSteps = 1024;
  return 0.5 + static_cast<double>(scatter(number(leaf.extent) + leaf.page_checksum) % kSteps) /
                   static_cast<double>(kSteps);
}

// With m appends of d bytes to each of k blocks, a page of P bytes is spread over k·m appends, and
// each block is rewritten for d·m(m+1)/2. One more append saves wear while L(L+d) <= 2·P·d/k, for
// the L bytes that the block holds.
bool append_pays(const LeafRef& leaf, const LeafChange& change, std::size_t page_cost,
                 const Geometry& geometry) {
  const std::size_t rewritten = leaf.open_bytes + change.bytes;
  const double share = static_cast<double>(page_cost) * jitter(leaf) /
                       static_cast<double>(geometry.log_room(leaf.page_blocks));
  const std::size_t weight = rewritten * change.weight / change.bytes;
  return rewritten <= kBlockSize && static_cast<double>(weight) <= kLogToPage * share &&
         static_cast<double>(leaf.open_bytes * rewritten) <=
             static_cast<double>(2 * change.bytes) * share;
}

// Drains fill their blocks without any append, and the twig's log takes flash too. So the log as a
// whole has a bound too. It grows with the blocks, since more of them are asked for to trade space
// for wear.
bool outweighs_page(const LeafRef& leaf, const LeafChange& change, std::size_t page_cost,
                    const Geometry& geometry) {
  const double bound = static_cast<double>(page_cost) * jitter(leaf) *
                       std::max(1.0, geometry.log_blocks / kUsualLogBlocks);
  // The reference has no weight of the log alone. Long shared keys inflate the first estimate, and
  // thinner flushes before this one the second.
  const std::size_t page = leaf.page_bytes + leaf.page_records * kRecordOverhead;
  const std::size_t logged = std::min(leaf.weight - std::min<std::size_t>(page, leaf.weight),
                                      leaf.log_blocks * change.weight / change.blocks);
  return static_cast<double>(logged + change.weight) > bound;
}

// Removes free no space, and slow scans down, until they meet their records in a rebase.
bool may_log(const LeafRef& leaf, const LeafChange& change) {
  const bool many_removes =
      change.removes != 0 && 4 * (leaf.log_removes + change.removes) >= leaf.page_records;
  return leaf.exists() && !many_removes && leaf.weight + change.weight <= kMaxLeafWeight;
}

// For a flush that brings this much, a log saves too few writes to be worth its room.
bool is_thick(std::size_t delta_weight, std::size_t leaf_weight) {
  return 3 * delta_weight >= leaf_weight;
}

}  // namespace

LeafAction choose_action(const LeafRef& leaf, const LeafChange& change, const Geometry& geometry) {
  // Even a nearly empty page takes a read, a write and a new extent to rebase.
  const std::size_t page_cost = std::max<std::size_t>(leaf.page_bytes, geometry.page_size / 2);
  if (!may_log(leaf, change) || change.bytes >= page_cost) {
    return LeafAction::rebase;
  }
  if (leaf.log_blocks != 0 && append_pays(leaf, change, page_cost, geometry)) {
    return LeafAction::append;
  }
  return leaf.log_blocks + change.blocks <= geometry.log_room(leaf.page_blocks) &&
                 !(change.is_drain && outweighs_page(leaf, change, page_cost, geometry))
             ? LeafAction::next_block
             : LeafAction::rebase;
}

bool packed_log_may_take(const LeafRef& leaf, const LeafChange& change) {
  return may_log(leaf, change) && leaf.packed().log_room != 0 && change.bytes < kMaxPageSize &&
         !is_thick(change.weight, leaf.weight);
}

LeafAction choose_packed_action(const LeafRef& leaf, std::span<const std::string> pieces) {
  if (leaf.log_blocks != 0 && pieces.size() == 1 &&
      leaf.open_bytes + pieces[0].size() <= kBlockSize) {
    return LeafAction::append;
  }
  return leaf.log_blocks + pieces.size() <= leaf.packed().log_room ? LeafAction::next_block
                                                                   : LeafAction::rebase;
}

// Room for some more such flushes, and never more than the page takes.
std::size_t packed_log_room(std::size_t page_blocks, std::size_t leaf_weight,
                            std::size_t delta_weight, const Geometry& geometry) {
  constexpr std::size_t kFlushes = 8;
  if (is_thick(delta_weight, leaf_weight)) return 0;
  return std::min<std::size_t>({divide_up(kFlushes * page_blocks * delta_weight, leaf_weight),
                                page_blocks, geometry.log_blocks});
}

}  // namespace deltaleaf::internal

#include "tree/flush/rebase_policy.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

// A log takes flash too. A full one of this many pages' worth keeps the space below an LSM's. It is
// measured by weight, as a small record compresses worse in a log than between its neighbours.
constexpr double kLogToPage = 1.1;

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

}  // namespace

LeafAction choose_action(const LeafRef& leaf, const LeafChange& change, const Geometry& geometry) {
  // Even a nearly empty page takes a read, a write and a new extent to rebase.
  const std::size_t page_cost = std::max<std::size_t>(leaf.page_bytes, geometry.page_size / 2);
  // Removes free no space, and slow scans down, until they meet their records in a rebase.
  const bool many_removes =
      change.removes != 0 && 4 * (leaf.log_removes + change.removes) >= leaf.page_records;
  if (!leaf.exists() || many_removes || change.bytes >= page_cost ||
      leaf.weight + change.weight > kMaxLeafWeight) {
    return LeafAction::rebase;
  }
  if (leaf.log_blocks != 0 && append_pays(leaf, change, page_cost, geometry)) {
    return LeafAction::append;
  }
  return leaf.log_blocks + change.blocks <= geometry.log_room(leaf.page_blocks)
             ? LeafAction::next_block
             : LeafAction::rebase;
}

}  // namespace deltaleaf::internal

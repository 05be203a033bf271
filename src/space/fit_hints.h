#pragma once

#include <bit>

#include "format/free_map.h"
#include "space/block_set.h"

namespace deltaleaf::internal {

/// Where searches for free blocks need not look again, for each short size, and for longer ones as
/// a power of two.
class FitHints {
 public:
  struct Search {
    /// Nothing fits before this block,
    std::uint64_t cursor = 0;
    /// nor in the pages of the free map with these numbers. Their stored summaries may promise
    /// room that garbage still takes.
    BlockSet spent_pages;

    [[nodiscard]] std::uint64_t skip_spent(std::uint64_t from) const {
      const Run spent = spent_pages.next_run(Address{from / kBlocksPerMapPage});
      const bool is_inside = !spent.empty() && number(spent.start) == from / kBlocksPerMapPage;
      return is_inside ? number(spent.end()) * kBlocksPerMapPage : from;
    }
  };

  explicit FitHints(Pool& pool) : pool_(pool), searches_(pool) {}

  Search& of(std::uint64_t blocks, bool aligned) {
    constexpr std::uint64_t kShort = 16;
    const auto size = blocks <= kShort ? blocks : kShort + std::bit_width(blocks);
    const auto kind = 2 * static_cast<unsigned>(size) + (aligned ? 1 : 0);
    const auto known = searches_.find(kind);
    if (known != searches_.end()) return known->second;
    return searches_.emplace(kind, Search{0, BlockSet(pool_)}).first->second;
  }

  void freed(Run run) {
    const std::uint64_t first = number(run.start) / kBlocksPerMapPage;
    for (auto& [kind, search] : searches_) {
      // Those that it has passed are spent. The gap may begin before the run, in the same page.
      if (search.cursor > first * kBlocksPerMapPage) {
        search.spent_pages.add({Address{first}, search.cursor / kBlocksPerMapPage - first});
        search.cursor = first * kBlocksPerMapPage;
      }
      search.spent_pages.remove(
          {Address{first}, divide_up(number(run.end()), kBlocksPerMapPage) - first});
    }
  }

  void clear() { searches_.clear(); }

 private:
  Pool& pool_;
  PoolMap<unsigned, Search> searches_;
};

}  // namespace deltaleaf::internal

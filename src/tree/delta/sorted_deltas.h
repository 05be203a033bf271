#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/key_sort.h"
#include "memory/pool.h"
#include "tree/delta/delta_buffer.h"
#include "tree/delta/pending_range.h"

namespace deltaleaf::internal {

/// Deltas in key order, one for each key. They point into their DeltaBuffer.
class DeltaSpan {
 public:
  DeltaSpan() = default;
  explicit DeltaSpan(std::span<const char* const> deltas) : deltas_(deltas) {}

  [[nodiscard]] std::size_t size() const { return deltas_.size(); }
  [[nodiscard]] bool empty() const { return deltas_.empty(); }
  Record operator[](std::size_t i) const { return DeltaBuffer::record_at(deltas_[i]); }

  /// For a walk in key order, which goes through memory at random.
  void prefetch_after(std::size_t i) const {
    constexpr std::size_t kDistance = 6;
    if (i + kDistance < size()) prefetch(deltas_[i + kDistance], 3 * kCacheLine);
  }

  [[nodiscard]] std::size_t count_below(std::string_view key) const;
  [[nodiscard]] const char* encoded(std::size_t i) const { return deltas_[i]; }

  /// Splits off the deltas below `key`.
  DeltaSpan take_below(std::string_view key);

 private:
  std::span<const char* const> deltas_;
};

/// What one flush takes from a buffer.
struct SortedDeltas {
  /// One that is open stands for the older ones too.
  DeltaSpan newest;
  /// The pending range removals, as a segment's deltas have them. All of `newest` came later.
  std::vector<PendingRange> ranges;
  bool has_steps = false;
  /// They are all the deltas up to this commit.
  Sequence through = Sequence::none;
  /// Whether most arrived before their neighbour with the next lower key.
  bool descending = false;
  /// The blocks of all their large values, and of those that a newer delta replaced.
  std::vector<Run> large_values;
  std::vector<Run> replaced_large_values;
};

/// Sorts deltas in memory that it keeps from one flush to the next, since a pool that is full of
/// small chunks has no hole to take it from each time.
class DeltaSorter {
 public:
  /// May shorten the steps of a key that has several deltas, or give nothing.
  using Shorten = std::function<std::optional<std::string>(std::string_view key, std::string_view)>;

  explicit DeltaSorter(Pool& pool)
      : pool_(pool), deltas_(pool), entries_(pool), spare_(pool), stacked_(pool) {}

  /// Takes the deltas up to `through`, or stops earlier, between two commits, after `enough`.
  /// All of `older` come before them. The result lasts until the next call of either function.
  SortedDeltas sort(const DeltaBuffer& buffer, std::size_t expected, Sequence through,
                    std::size_t enough, const DeltaBuffer& older = {}, const Shorten& shorten = {});
  /// Leaves the deltas from the index `begin` up to `end` out of the last result, as if they had
  /// been replaced.
  void erase(SortedDeltas& sorted, std::size_t begin, std::size_t end);
  /// Gives the memory back if it is a real share of the budget.
  void trim();

 private:
  void drop_removed(SortedDeltas& sorted);
  void keep_newest(SortedDeltas& sorted, const Shorten& shorten);
  void stack_open_deltas(const Shorten& shorten);

  Pool& pool_;
  PoolVector<const char*> deltas_;
  PoolVector<SortEntry> entries_;
  PoolVector<SortEntry> spare_;
  PoolVector<Buffer> stacked_;
};

}  // namespace deltaleaf::internal

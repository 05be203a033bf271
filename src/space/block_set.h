#pragma once

#include <cstdint>

#include "base/types.h"
#include "memory/pool.h"

namespace deltaleaf::internal {

/// A set of blocks. It takes about four bytes for each run, however large the device is.
class BlockSet {
 public:
  explicit BlockSet(Pool& pool) : chunks_(pool) {}

  void add(Run run) { assign(run, true); }
  void remove(Run run) { assign(run, false); }
  void add(const BlockSet& other);
  void remove(const BlockSet& other);
  /// Removes what `other` lacks.
  void intersect(const BlockSet& other);
  void clear();

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// About the memory that it takes.
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] bool covers(Run run) const;
  [[nodiscard]] bool intersects(Run run) const;
  /// The first block from `from` on that is in the set, and those that follow it without a gap.
  /// Empty if there is none. It may leave out blocks past `enough`, and is then quick for any run.
  [[nodiscard]] Run next_run(Address from, Address enough = Address{UINT64_MAX}) const;
  /// One past the last block in the set.
  [[nodiscard]] std::uint64_t end() const { return number(last_piece().end()); }
  /// The last run, or the end of it. Without one it is empty, and starts at 0.
  [[nodiscard]] Run last_piece() const;

  /// `visit` must leave the set alone.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (Run run = next_run(Address{0}); !run.empty(); run = next_run(run.end())) visit(run);
  }
  /// Calls visit(piece, is_member) for the pieces of `whole`, in order.
  template <class Visit>
  void for_each_piece(Run whole, Visit visit) const {
    for (Address at = whole.start; at < whole.end();) {
      const Run next = next_run(at, whole.end());
      const bool is_member = !next.empty() && next.start == at;
      const Address end =
          next.empty() ? whole.end() : std::min(whole.end(), is_member ? next.end() : next.start);
      visit(Run{at, number(end) - number(at)}, is_member);
      at = end;
    }
  }

 private:
  static constexpr std::uint64_t kChunkBlocks = std::uint64_t{1} << 15;

  /// Counted from the start of its chunk.
  struct Span {
    std::uint16_t begin;
    std::uint16_t end;
  };
  /// In order, never empty, and with gaps between them.
  using Spans = PoolVector<Span>;

  void assign(Run run, bool member);
  void assign(Spans& spans, Span span, bool member);

  PoolMap<std::uint64_t, Spans> chunks_;
  std::uint64_t count_ = 0;
  std::size_t spans_ = 0;
};

}  // namespace deltaleaf::internal

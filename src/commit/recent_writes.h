#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "base/range_set.h"
#include "base/shared.h"
#include "tree/delta/delta_buffer.h"

namespace deltaleaf::internal {

/// The keys of the commits that open transactions have not seen, as far back as a share of the
/// budget allows. The commit latch guards it.
class RecentWrites {
 public:
  /// The keys of some consecutive commits. It may be searched without the latch.
  struct Batch : Pooled, RefCounted {
    /// The first commit after `read_at` that changed something in `reads`, or Sequence::none.
    [[nodiscard]] Sequence find_conflict(const RangeSet& reads, Sequence read_at) const;

    DeltaBuffer keys;
    Sequence last = Sequence::none;
  };

  /// Has each commit from now on checked against a read set, while older ones are looked into.
  struct Watch {
    const RangeSet& reads;
    Sequence conflict = Sequence::none;
    /// Keys may have changed in ways that no commit told.
    bool outdated = false;
  };

  explicit RecentWrites(Pool& pool) : pool_(pool), batches_(pool) {}

  /// Keeps the commits after `last` until close(last).
  void open(Sequence last);
  void close(Sequence last);
  [[nodiscard]] bool wanted() const { return !open_.empty(); }
  void add(Watch& watch) { watches_.push_back(&watch); }
  void remove(Watch& watch) { std::erase(watches_, &watch); }

  /// What it has no memory for, it forgets.
  void record(Sequence sequence, std::string_view changes) noexcept;
  /// Any key may have changed in the commits up to `sequence`.
  void forget_all(Sequence sequence);

  /// As Batch::find_conflict(). Nothing if that is not known, or takes long to find out.
  [[nodiscard]] std::optional<Sequence> check_briefly(const RangeSet& reads,
                                                      Sequence read_at) const;
  /// Nothing if some of the commits after `read_at` are forgotten.
  [[nodiscard]] std::optional<std::vector<Shared<Batch>>> batches_since(Sequence read_at) const;

 private:
  void append(Sequence sequence, std::string_view changes);
  void forget_through(Sequence sequence);

  Pool& pool_;
  std::multiset<Sequence> open_;
  std::vector<Watch*> watches_;
  std::deque<Shared<Batch>, PoolAllocator<Shared<Batch>>> batches_;
  std::size_t bytes_ = 0;
  Sequence forgotten_ = Sequence::none;
};

}  // namespace deltaleaf::internal

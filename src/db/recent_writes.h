#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/pool.h"

namespace deltaleaf::internal {

/// The stored keys that a transaction has read, as ranges that do not touch.
class ReadSet {
 public:
  /// The keys k with begin <= k < end.
  void add(std::string begin, std::string end);
  void add_key(std::string_view key) { add(std::string(key), std::string(key) + '\0'); }

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] bool contains(std::string_view key) const;

 private:
  std::map<std::string, std::string, std::less<>> ranges_;
};

/// The keys of the commits that some open transaction has not seen. The tree's latch guards it.
class RecentWrites {
 public:
  explicit RecentWrites(Pool& pool) : pool_(pool), commits_(pool) {}

  /// Keeps the commits after `last` until close(last).
  void open(Sequence last) { open_.insert(last); }
  void close(Sequence last);
  [[nodiscard]] bool wanted() const { return !open_.empty(); }

  void record(Sequence sequence, std::string_view changes);
  /// Any key may have changed in the commits up to `sequence`.
  void forget_through(Sequence sequence);

  /// A commit after `read_at` that may have changed something in `reads`.
  [[nodiscard]] std::optional<Sequence> conflict(const ReadSet& reads, Sequence read_at) const;

 private:
  struct Commit {
    Sequence sequence;
    /// Encoded as removes.
    Buffer keys;
  };

  void drop_oldest();

  Pool& pool_;
  std::multiset<Sequence> open_;
  std::deque<Commit, PoolAllocator<Commit>> commits_;
  std::size_t bytes_ = 0;
  Sequence forgotten_ = Sequence::none;
};

}  // namespace deltaleaf::internal

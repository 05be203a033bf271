#pragma once

#include <optional>
#include <vector>

#include "tree/read/descent.h"

namespace deltaleaf::internal {

/// Walks a twig's log in key order, and gives the newest delta of each key. Past the keys of the
/// leaf that it was made for, it may leave some out.
class LogMerge {
 public:
  /// Under the descent's guard. Of the blocks that may have the leaf's keys, it leaves out the
  /// oldest `skipped`.
  LogMerge(ReadPath& path, const Descent::Place& place, std::size_t skipped = 0);

  /// Reads what the cache lacks, and goes to `from`. Downward, `from` itself is left out.
  Status start(std::string_view from, bool upward);
  [[nodiscard]] bool at_end() const { return heap_.empty(); }
  /// It lasts as long as this does.
  [[nodiscard]] const Record& delta() const { return heap_.front().delta; }
  void next();

  [[nodiscard]] std::size_t blocks_read() const { return blocks_read_; }

 private:
  struct Position {
    Record delta;
    /// A later block is a newer one.
    std::size_t block;
    std::size_t index;
  };

  /// The order of the heap: whether `a` is due after `b`.
  [[nodiscard]] bool is_later(const Position& a, const Position& b) const;
  /// Past either end of the block, the index is at least its size.
  void push(std::size_t block, std::size_t index);

  ReadPath& path_;
  bool upward_ = true;
  // Null for those in `unread_`, until they are read.
  std::vector<Shared<const Node>> blocks_;
  std::vector<DeltaBlockRef> unread_;
  std::size_t blocks_read_ = 0;
  Epochs::Guard guard_;
  std::vector<Position> heap_;
};

}  // namespace deltaleaf::internal

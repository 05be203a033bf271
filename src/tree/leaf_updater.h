#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tree/leaf_decoder.h"
#include "tree/leaf_merge.h"
#include "tree/nodes.h"
#include "tree/page_cutter.h"
#include "tree/rebase_policy.h"
#include "tree/workspace.h"

namespace deltaleaf::internal {

/// What a flush does to a segment besides storing its deltas.
struct Surgery {
  /// Remove these keys.
  std::optional<Fences> erase;
  /// Move everything that reaches past this block.
  std::optional<Address> move_below;
  /// Leave no leaf with a log.
  bool fold_logs = false;
};

/// A twig's leaves after a flush, and the books on it.
struct LeafUpdate {
  std::vector<Entry<LeafRef>> entries;
  /// Newly claimed, and to be discarded if the flush fails.
  std::vector<Run> added;
  std::vector<Run> released;
  std::vector<NodeId> outdated;
  std::int64_t leaf_change = 0;
  std::int64_t page_byte_change = 0;
  std::uint64_t log_appends = 0;
  std::uint64_t rebases = 0;
  /// The text of the new separators.
  std::deque<std::string> separators;
};

/// Writes one twig's deltas to its leaves, in waves of batched I/O. It changes only bytes that
/// nothing refers to yet, so a failure leaves the tree as it was.
class LeafUpdater {
 public:
  /// `leaves` are the twig's, the first with its lower fence, which is in `fences`.
  LeafUpdater(const Storage& storage, Workspace& workspace, LeafDecoder& decoder, Fences fences,
              std::string_view prefix, const Surgery& surgery, LeafUpdate& update)
      : storage_(storage),
        workspace_(workspace),
        decoder_(decoder),
        fences_(fences),
        prefix_(prefix),
        surgery_(surgery),
        update_(update) {}

  Status run(std::span<const Entry<LeafRef>> leaves, const SortedDeltas& sorted);

 private:
  enum class Work : std::uint8_t { keep, drop, append, next_block, rebase };

  struct Task {
    Entry<LeafRef> leaf;
    DeltaSpan deltas;
    Work work = Work::keep;
    /// The log blocks that it writes.
    std::size_t log_blocks = 0;
    /// Whether it needs the leaf's records, and whether the cache has them.
    bool needs_records = false;
    Shared<const Node> cached;
    std::span<char> extent;
    std::span<char> log;
  };

  /// The pages of one rebase, as they are written.
  struct Pages {
    PageCutter cutter;
    std::string_view separator;
    /// Memory that the first page may take.
    std::span<char> spare;
    bool cache_them = false;
    std::optional<PageWriter> open;
    std::size_t target = 0;
  };

  Task plan(const Entry<LeafRef>& leaf, Fences fences, DeltaSpan deltas) const;
  [[nodiscard]] std::size_t extent_bytes(const Task& task) const;
  void reserve(Task& task);
  Status run_wave(std::vector<Task>& wave);
  Status perform(const Task& task);
  Result<Records> records_of(const Task& task);
  Status append(const Task& task, const LeafMerge& merge);
  void drop_leaf(const LeafRef& leaf);
  void drop_record(const Record& record);
  [[nodiscard]] bool must_rebase(const LeafRef& leaf, DeltaSpan deltas) const;
  [[nodiscard]] bool must_move(Run run) const;

  // In leaf_updater_pages.cpp.
  [[nodiscard]] Fill fill_for(const LeafMerge& merge) const;
  Status write_pages(std::span<const LeafMerge> sources, std::string_view separator, Fill fill,
                     std::span<char> spare, bool cache_them);
  Status start_page(Pages& pages, const Record& first);
  Status finish_page(Pages& pages);
  Status move_large_value(Record& record, LargeValueRef& moved);
  Status merge_small_leaves();
  Status merge_leaves(std::span<const Entry<LeafRef>> leaves);

  const Storage& storage_;
  Workspace& workspace_;
  LeafDecoder& decoder_;
  const Fences fences_;
  const std::string_view prefix_;
  const Surgery& surgery_;
  LeafUpdate& update_;
  bool descending_ = false;
  bool shrank_a_leaf_ = false;
};

}  // namespace deltaleaf::internal

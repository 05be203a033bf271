#pragma once

#include <span>
#include <vector>

#include "tree/flush/rebase_policy.h"
#include "tree/flush/rebaser.h"
#include "tree/flush/settler.h"

namespace deltaleaf::internal {

/// Writes one twig's deltas to its leaves, in waves of batched I/O. It changes only bytes that
/// nothing refers to yet, so a failure leaves the tree as it was.
class LeafUpdater {
 public:
  /// `prefix` is the segment's.
  LeafUpdater(const Storage& storage, Workspace& workspace, LeafDecoder& decoder,
              std::string_view prefix, const Rewrite& rewrite, const Cleanup& cleanup,
              Thrift thrift, LeafUpdate& update)
      : storage_(storage),
        workspace_(workspace),
        decoder_(decoder),
        prefix_(prefix),
        rewrite_(rewrite),
        cleanup_(cleanup),
        thrift_(thrift),
        update_(update),
        rebaser_(storage, workspace, decoder, prefix, rewrite, thrift, update) {}

  /// Updates the twig's next leaves, which have the keys of `fences`. It leaves the workspace free.
  Status update(std::span<const Entry<LeafRef>> leaves, Fences fences, const SortedDeltas& sorted);
  /// Call it after the last of them.
  Status finish();

 private:
  enum class Work : std::uint8_t { keep, drop, append, next_block, rebase, move };

  struct Task {
    Entry<LeafRef> leaf;
    Fences fences;
    DeltaSpan deltas;
    Work work = Work::keep;
    /// Whether some of the leaf's keys are erased, and whether all are.
    bool erases = false;
    bool erases_all = false;
    /// The log blocks that it writes.
    std::size_t log_blocks = 0;
    /// What it adds to a packed leaf's log.
    std::vector<std::string> pieces;
    /// Whether it needs the leaf's records, and whether the cache has them.
    bool needs_records = false;
    Shared<const Node> cached;
    std::span<char> extent;
    std::span<char> log;
    /// Its reads are those of the wave from this one on, and how they went.
    std::size_t first_read = 0;
    std::size_t reads = 0;
    Status read;
  };

  Task plan(const Entry<LeafRef>& leaf, Fences fences, DeltaSpan deltas) const;
  void plan_deltas(Task& task) const;
  [[nodiscard]] bool must_rebase(const LeafRef& leaf, DeltaSpan deltas) const;
  [[nodiscard]] bool must_move(const LeafRef& leaf) const;
  [[nodiscard]] std::size_t extent_bytes(const Task& task) const;
  [[nodiscard]] std::size_t new_page_bytes(const Task& task) const;
  void reserve(Task& task);
  Status read_wave(std::span<Task> wave);
  Status run_wave(std::vector<Task>& wave);
  Status perform(const Task& task);
  Result<Records> records_of(const Task& task);
  Status blame(const Task& task, Status failure);
  Result<LeafMerge> settle(const Task& task, Settler& settler, const LeafMerge& merge);
  Status settle_and_rebase(const Task& task, const LeafMerge& merge);
  Status append(const Task& task, const LeafMerge& merge);
  Status rebase(const Task& task, const LeafMerge& merge);
  Status move(const Task& task, const LeafMerge& merge);
  void drop_leaf(const LeafRef& leaf);
  void drop_record(const Record& record);
  Status merge_small_leaves();
  Status merge_leaves(std::span<const Entry<LeafRef>> leaves);

  const Storage& storage_;
  Workspace& workspace_;
  LeafDecoder& decoder_;
  const std::string_view prefix_;
  const Rewrite& rewrite_;
  const Cleanup& cleanup_;
  const Thrift thrift_;
  LeafUpdate& update_;
  Rebaser rebaser_;
  // Of the leaves that it has been given so far.
  std::optional<Fences> fences_;
  bool descending_ = false;
  bool has_steps_ = false;
};

}  // namespace deltaleaf::internal

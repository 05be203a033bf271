#pragma once

#include <optional>

#include "tree/delta/logged_deltas.h"
#include "tree/flush/leaf_updater.h"
#include "tree/flush/log_flusher.h"

namespace deltaleaf::internal {

struct FlushOutcome {
  Status status;
  /// It failed on damage that was not known, and set that apart. The rest can be flushed now.
  bool isolated_damage = false;
  bool left_a_small_twig = false;
  bool lost_track_of_blocks = false;
};

/// Moves a segment's pending deltas to its twig's log, or with that log's to its leaves, and
/// replaces the segment. Several work at once, each on a segment
/// that it has claimed and with memory of its own.
class Flusher {
 public:
  Flusher(LiveTree& tree, Timeline& timeline, Installer& installer, const TwigLogPolicy& logs,
          FlushCounters& counters);

  /// If it fails, every delta stays pending. It does not throw.
  FlushOutcome flush(SegmentClaim segment, const FlushOrder& order);
  /// Flushes together those that their twigs' logs can take, and leaves the others claimed.
  Status flush_to_logs(std::span<OrderedFlush> flushes);

 private:
  using Leaves = std::span<const Entry<LeafRef>>;

  /// One flush as it proceeds.
  struct Job {
    SegmentClaim segment;
    const FlushOrder& order;
    LeafUpdate update;
    /// The deltas that were pending when it began.
    std::size_t count = 0;
    std::size_t bytes = 0;
    /// The twig's log, and what the slice of it that was read last holds.
    std::optional<LogSlices> log;
    std::optional<DeltaBuffer> logged;
    bool twig_is_damaged = false;
    bool left_a_small_twig = false;
  };

  FlushOutcome attempt(SegmentClaim segment, const FlushOrder& order);
  Status run(Job& job);
  [[nodiscard]] bool is_all_removed(const Job& job) const;
  [[nodiscard]] std::size_t enough(const FlushOrder& order) const;
  Result<Installer::Twig> try_read_twig(Job& job);
  Result<Installer::Twig> read_twig(Job& job);
  Status read_slice(Job& job, std::size_t slice);
  Result<SortedDeltas> sort(const Job& job);
  [[nodiscard]] bool should_start_log(const Job& job, Leaves leaves,
                                      const SortedDeltas& sorted) const;
  Result<bool> start_logs(Job& job, Leaves leaves, bool was_in_memory);
  Status update_leaves(Job& job, Leaves leaves, SortedDeltas sorted);
  Cleanup cleanup_for(const Job& job, const SortedDeltas& sorted);
  [[nodiscard]] Thrift thrift(const FlushOrder& order = {}) const;
  bool has_nodes_past(const Segment& segment, Address limit);

  LiveTree& tree_;
  const Storage& storage_;
  Timeline& timeline_;
  Installer& installer_;
  const TwigLogPolicy& logs_;
  FlushCounters& counters_;
  Workspace workspace_;
  LeafDecoder decoder_;
  DeltaSorter sorter_;
  LogFlusher log_flusher_;
};

}  // namespace deltaleaf::internal

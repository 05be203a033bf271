#pragma once

#include <atomic>
#include <optional>

#include "tree/flush/installer.h"
#include "tree/flush/leaf_updater.h"

namespace deltaleaf::internal {

struct FlushCounters {
  std::atomic<std::uint64_t> log_appends{0};
  std::atomic<std::uint64_t> rebases{0};
  std::atomic<std::uint64_t> twig_log_appends{0};
  std::atomic<std::uint64_t> twig_log_drains{0};
};

struct FlushOrder {
  /// Store the deltas up to this commit.
  Sequence through = Sequence::none;
  /// Otherwise it may stop earlier, if there are very many.
  bool take_all = false;
  Rewrite rewrite{};
  /// Leave the twig without a log. A rewrite always does.
  bool to_leaves = false;
};

struct FlushOutcome {
  Status status;
  /// It failed on damage that was not known, and set that apart. The rest can be flushed now.
  bool isolated_damage = false;
  bool left_a_small_twig = false;
  bool lost_track_of_blocks = false;
};

/// Moves a segment's pending deltas to its twig's log, or with that log's to its leaves, and
/// replaces the segment. Several work at once,
/// each on a segment that it has claimed and with memory of its own.
class Flusher {
 public:
  Flusher(LiveTree& tree, Installer& installer, const TwigLogPolicy& logs, FlushCounters& counters);

  /// If it fails, every delta stays pending. It does not throw.
  FlushOutcome flush(SegmentClaim segment, const FlushOrder& order);

 private:
  /// One flush as it proceeds.
  struct Job {
    SegmentClaim segment;
    const FlushOrder& order;
    LeafUpdate update;
    /// What the twig's log holds, once it has been read.
    std::optional<DeltaBuffer> logged;
    bool twig_is_damaged = false;
    bool left_a_small_twig = false;
  };

  FlushOutcome attempt(SegmentClaim segment, const FlushOrder& order);
  Status run(Job& job);
  [[nodiscard]] bool may_use_log(const Job& job) const;
  Result<bool> flush_to_log(Job& job, std::size_t count);
  Status flush_to_leaves(Job& job, std::size_t count, std::size_t bytes);
  Result<Installer::Twig> try_read_twig(Job& job);
  Result<Installer::Twig> read_twig(Job& job);
  Result<SortedDeltas> sort(const Job& job, std::size_t count);
  Status update_leaves(Job& job, std::span<const Entry<LeafRef>> leaves, const SortedDeltas& sorted,
                       std::size_t delta_bytes);
  [[nodiscard]] Thrift thrift() const;
  bool has_nodes_past(const Segment& segment, Address limit);

  LiveTree& tree_;
  const Storage& storage_;
  Installer& installer_;
  const TwigLogPolicy& logs_;
  FlushCounters& counters_;
  Workspace workspace_;
  LeafDecoder decoder_;
  DeltaSorter sorter_;
};

}  // namespace deltaleaf::internal

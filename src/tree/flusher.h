#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "tree/leaf_updater.h"
#include "tree/live_tree.h"

namespace deltaleaf::internal {

struct FlushCounters {
  std::atomic<std::uint64_t> log_appends{0};
  std::atomic<std::uint64_t> rebases{0};
};

/// Moves a segment's pending deltas to its leaves, and replaces the segment. Several work at once,
/// each on a segment that it has claimed and with memory of its own.
class Flusher {
 public:
  Flusher(LiveTree& tree, FlushCounters& counters, std::size_t wave_bytes);

  /// Stores the deltas up to `horizon`, or the older part of very many. It ends the claim. If it
  /// fails, the segment stays as it was.
  Status flush(Segment& segment, Sequence horizon, const Surgery& surgery = {});

  // For a device with little room. Both end the claim.

  /// Flushes without joining twigs, which would flush their neighbours too.
  Status flush_alone(Segment& segment, Sequence horizon);
  /// Parts the segment in two without writing, so that each half can be flushed by itself. False if
  /// it has one leaf.
  Result<bool> halve(Segment& segment);

 private:
  struct Twig {
    Shared<const Node> node;
    bool was_in_memory = false;
  };
  using Segments = std::vector<std::unique_ptr<Segment>>;

  /// Returns the size of the new twig, if there is just one.
  Result<std::optional<std::size_t>> flush_claimed(Segment& segment, Sequence horizon,
                                                   const Surgery& surgery, bool take_all);
  Result<Twig> twig_of(const Segment& segment);
  Result<Segments> make_segments(const std::vector<std::span<const Entry<LeafRef>>>& parts,
                                 Fences fences, Sequence flushed, bool write_now, bool cache_twigs,
                                 LeafUpdate& update);
  void install(Segment* replaced, Segments fresh, LeafUpdate& update);

  // In flusher_merge.cpp.
  Status merge_small_twigs(const std::string& key, Sequence horizon);
  Result<bool> merge_pair(const std::string& key, Sequence horizon);
  Result<bool> join(Segment& left, Segment& right);

  LiveTree& tree_;
  const Storage& storage_;
  FlushCounters& counters_;
  Workspace workspace_;
  LeafDecoder decoder_;
  DeltaSorter sorter_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <span>

#include "tree/delta/sorted_deltas.h"
#include "tree/flush/flush_order.h"
#include "tree/flush/installer.h"

namespace deltaleaf::internal {

/// Moves the pending deltas of several segments to their twigs' logs, and replaces those segments.
/// Each is only a block or two, so they share their batches of I/O.
class LogFlusher {
 public:
  LogFlusher(LiveTree& tree, Installer& installer, const TwigLogPolicy& logs, DeltaSorter& sorter,
             FlushCounters& counters)
      : tree_(tree), installer_(installer), logs_(logs), sorter_(sorter), counters_(counters) {}

  /// The segments that are still claimed afterwards are as they were. `memory` is whole blocks.
  Status flush(std::span<OrderedFlush> flushes, std::span<char> memory);

 private:
  /// Nothing if the log cannot take the deltas. `update` gets their large values.
  std::optional<TwigLogRun> run_for(const OrderedFlush& flush, LeafUpdate& update);
  void install(OrderedFlush& flush, NodeRef twig, LeafUpdate& update);

  LiveTree& tree_;
  Installer& installer_;
  const TwigLogPolicy& logs_;
  DeltaSorter& sorter_;
  FlushCounters& counters_;
  PoolResource run_memory_{tree_.storage().pool};
};

}  // namespace deltaleaf::internal

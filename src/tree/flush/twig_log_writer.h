#pragma once

#include <span>
#include <vector>

#include "format/twig_log.h"
#include "tree/delta/sorted_deltas.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// False if a key's steps have grown too long for one record.
bool fit_a_log(DeltaSpan deltas, const Geometry& geometry);

/// The keys of `deltas` lack `prefix`.
TwigLogRun encode_run(DeltaSpan deltas, std::string_view prefix, Compression codec,
                      std::pmr::memory_resource* memory);

/// Adds runs to the logs of several twigs, with one batch of reads and one of writes. It changes
/// only bytes that nothing refers to yet.
class TwigLogAppends {
 public:
  /// `memory` is whole blocks that it may use.
  TwigLogAppends(const Storage& storage, std::span<char> memory)
      : storage_(storage), memory_(memory) {}
  TwigLogAppends(const TwigLogAppends&) = delete;
  TwigLogAppends& operator=(const TwigLogAppends&) = delete;
  ~TwigLogAppends();

  /// The run fits the log. False if the memory has no room for it, which it has for the first.
  bool add(const NodeRef& twig, TwigLogRun run);
  Status write();
  /// After write(): the new reference to the twig that was added at this turn.
  [[nodiscard]] const NodeRef& twig(std::size_t turn) const { return appends_[turn].twig; }
  /// The blocks that it claimed for a packed log. They are free again afterwards, if left there.
  std::vector<Run>& claimed(std::size_t turn) { return appends_[turn].claimed; }

 private:
  struct Append {
    NodeRef twig;
    TwigLogRun run;
    Address summary_start;
    std::span<char> summary;
    std::span<char> deltas;
    std::vector<Run> claimed{};
  };

  Status place_runs(Append& append, std::vector<WriteRequest>& writes);

  const Storage& storage_;
  std::span<char> memory_;
  Buffer larger_;
  std::vector<Append> appends_;
  std::vector<ReadRequest> reads_;
};

/// Writes a twig to newly claimed extents, with the room that `log` asks for after it.
/// Unless it clears that, what the room held before takes flash until the log has grown over it.
Result<NodeRef> write_twig_with_room(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                     const TwigLogRef& log, bool clears_room);
/// Writes a twig to newly claimed blocks, with a log that holds this run and has no room to spare.
/// `added` gets the blocks that the log has besides its room.
Result<NodeRef> write_twig_with_run(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                    TwigLogRun run, std::vector<Run>& added);

}  // namespace deltaleaf::internal

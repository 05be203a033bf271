#pragma once

#include <span>

#include "tree/delta/delta_buffer.h"
#include "tree/node/twig_log_reader.h"

namespace deltaleaf::internal {

/// Reads a twig's log a few leaves at a time, since a packed one may outweigh a flusher's memory.
class LogSlices {
 public:
  /// Each slice has about this weight, if the log's keys are spread evenly.
  LogSlices(LoggedTwig read, const NodeRef& twig, Fences fences, std::size_t weight);

  [[nodiscard]] const Shared<const Node>& twig() const { return read_.twig; }
  [[nodiscard]] std::vector<Run> packed_runs() const {
    return packed_runs_of(*read_.summary, ref_);
  }
  [[nodiscard]] std::size_t count() const { return count_; }
  /// It also tells where the last slice ends.
  [[nodiscard]] std::size_t first_leaf(std::size_t slice) const {
    return slice * read_.twig->size() / count_;
  }
  [[nodiscard]] Fences fences(std::size_t slice) const;
  /// As read_logged_deltas().
  Status read(const Storage& storage, std::size_t slice, std::span<char> buffer,
              DeltaBuffer& deltas) const;

 private:
  LoggedTwig read_;
  NodeRef ref_;
  Fences fences_;
  std::size_t count_;
};

/// Reads a twig's whole log into `deltas`, oldest first, and returns the twig. The keys lose the
/// prefix that `fences` share. `buffer` is whole blocks for the reads.
Result<Shared<const Node>> read_logged_deltas(const Storage& storage, const NodeRef& twig,
                                              Fences fences, std::span<char> buffer,
                                              DeltaBuffer& deltas);

}  // namespace deltaleaf::internal

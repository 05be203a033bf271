#pragma once

#include <string>

#include "checkpoint/checkpointer.h"
#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// Flushes the twigs whose references say that enough has expired below them.
class ExpirySweep {
 public:
  ExpirySweep(const CheckpointParts& parts, Checkpointer& checkpointer, ReadPath& reads)
      : parts_(parts), checkpointer_(checkpointer), reads_(reads) {}

  /// Goes through the store once, and takes the checkpoints that fall due meanwhile. It passes over
  /// damage. The caller holds no lock. It gives a time before which nothing else will be due.
  Result<SweepTime> run();

 private:
  Status sweep_twig(std::string_view key);

  const CheckpointParts parts_;
  Checkpointer& checkpointer_;
  ReadPath& reads_;
};

}  // namespace deltaleaf::internal

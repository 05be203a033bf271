#pragma once

#include <memory>

#include "db/engine.h"
#include "deltaleaf/options.h"

namespace deltaleaf::internal {

/// A change too large for the WAL. It begins with a checkpoint, on which readers stay while the
/// live tree is changed, and it commits with another. Destroyed before that, it takes the live tree
/// back to the first.
class Overhaul {
 public:
  /// `gate` keeps other writers out.
  static Result<std::unique_ptr<Overhaul>> begin(
      Engine& engine, std::unique_ptr<Committer::Gate> gate,
      Checkpointer::Depth depth = Checkpointer::Depth::full);
  Overhaul(const Overhaul&) = delete;
  Overhaul& operator=(const Overhaul&) = delete;
  ~Overhaul();

  /// Operates on every segment that has keys in `range`. No delta may be pending.
  Status operate(Fences range, const Surgery& surgery, const Progress& progress = {});
  Status commit();

  Committer::Gate& gate() { return *gate_; }

 private:
  Overhaul(Engine& engine, std::unique_ptr<Committer::Gate> gate)
      : engine_(engine), gate_(std::move(gate)) {}

  Result<std::string> operate_on_segment(std::string_view key, Sequence sequence,
                                         const Surgery& surgery);
  void undo();
  void end();

  Engine& engine_;
  std::unique_ptr<Committer::Gate> gate_;
  std::shared_ptr<const PinnedRoot> before_;
  // Read beforehand, so that undoing needs no I/O.
  Shared<const Node> root_before_;
};

}  // namespace deltaleaf::internal

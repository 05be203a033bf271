#include "db/maintenance.h"
#include "db/overhaul.h"

namespace deltaleaf::internal {
namespace {

// Moves what lies past the place where the tree would end if it had no gaps.
Status move_to_front(Engine& engine, const Progress& progress) {
  Result<std::unique_ptr<Committer::Gate>> gate = Committer::Gate::close(engine.committer);
  DELTALEAF_TRY(gate);
  const Result<std::unique_ptr<Overhaul>> overhaul =
      Overhaul::begin(engine, std::move(*gate), Checkpointer::Depth::final);
  DELTALEAF_TRY(overhaul);
  const std::uint64_t kept = engine.space.blocks_in_use();
  const Address limit{kept + kept / 32 + 4 * engine.geometry.extent_blocks()};
  DELTALEAF_TRY((*overhaul)->operate({}, {.move_below = limit}, progress));
  DELTALEAF_TRY((*overhaul)->commit());

  // What was moved is free only after another checkpoint. The one after that can then put the free
  // map and the reserve in front too.
  Checkpointer& checkpointer = engine.checkpointer;
  const Checkpointer::Turn turn = checkpointer.take_turn();
  for (const bool last : {false, true}) {
    if (last && engine.reserve.run().end() > limit) engine.reserve.release();
    engine.space.rewrite_map();
    checkpointer.mark_changed(turn);
    DELTALEAF_TRY(checkpointer.checkpoint(turn, Checkpointer::Depth::final));
  }
  return engine.space.truncate(checkpointer.superblock(turn).device_blocks);
}

}  // namespace

Status shrink(Engine& engine, const Progress& progress) {
  // Inner nodes written while the front was still taken move in a second round.
  constexpr int kRounds = 2;
  for (int round = 0; round < kRounds; ++round) {
    const std::uint64_t before = engine.disk.block_count();
    DELTALEAF_TRY(move_to_front(engine, progress));
    const std::uint64_t used = engine.space.blocks_in_use();
    const std::uint64_t size = engine.disk.block_count();
    if (size >= before || size <= used + used / 8) break;
  }
  return {};
}

}  // namespace deltaleaf::internal

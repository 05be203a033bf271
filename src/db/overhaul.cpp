#include "db/overhaul.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Result<std::unique_ptr<Overhaul>> Overhaul::begin(Engine& engine,
                                                  std::unique_ptr<Committer::Gate> gate,
                                                  Checkpointer::Depth depth) {
  DELTALEAF_TRY(engine.committer.make_durable(engine.timeline.last()));
  engine.timeline.publish(engine.timeline.last());
  const Checkpointer::Turn turn = engine.checkpointer.take_turn();
  DELTALEAF_TRY(engine.space.load());
  DELTALEAF_TRY(engine.checkpointer.checkpoint(turn, depth));
  std::shared_ptr<const PinnedRoot> before = engine.checkpointer.pin_checkpoint(turn);
  Result<Shared<const Node>> root = engine.tree.read_root(before->root);
  DELTALEAF_TRY(root);

  std::unique_ptr<Overhaul> overhaul(new Overhaul(engine, std::move(gate)));
  overhaul->before_ = std::move(before);
  overhaul->root_before_ = std::move(*root);
  engine.timeline.freeze(overhaul->before_);
  // So that even an overhaul without commits is a later moment than the frozen one.
  engine.committer.next_sequence();
  return overhaul;
}

Overhaul::~Overhaul() {
  const Epochs::Guard call = engine_.enter();
  if (before_ && engine_.check_open()) undo();
}

Status Overhaul::operate(Fences range, const Surgery& surgery, const Progress& progress) {
  const Sequence sequence = engine_.timeline.last();
  const std::uint64_t total = before_->blocks->blocks().count() * kBlockSize;
  std::string key(range.lower);
  do {
    DELTALEAF_TRY(engine_.check_writable());
    Result<std::string> next = operate_on_segment(key, sequence, surgery);
    DELTALEAF_TRY(next);
    key = std::move(*next);
    if (engine_.tree.node_bytes() > engine_.pool.capacity() / 4) {
      DELTALEAF_TRY(engine_.checkpointer.checkpoint(engine_.checkpointer.take_turn(),
                                                    Checkpointer::Depth::light));
    }
    if (progress) progress(std::min(total, engine_.space.garbage_blocks() * kBlockSize), total);
  } while (!key.empty() && range.below_upper(key));
  return {};
}

// Returns the segment's upper fence.
Result<std::string> Overhaul::operate_on_segment(std::string_view key, Sequence sequence,
                                                 const Surgery& surgery) {
  const Checkpointer::Turn turn = engine_.checkpointer.take_turn();
  const FlushScheduler::Pause pause(engine_.scheduler);
  std::string upper;
  DELTALEAF_TRY(engine_.full.attempt([&] {
    Result<std::string> operated = pause.operate(key, sequence, surgery);
    if (operated) upper = std::move(*operated);
    return operated.status();
  }));
  return upper;
}

Status Overhaul::commit() {
  DELTALEAF_TRY(engine_.check_writable());
  const Checkpointer::Turn turn = engine_.checkpointer.take_turn();
  const Status committed = engine_.checkpointer.commit_frozen(turn);
  if (committed) {
    end();
  } else if (engine_.disk.halted()) {
    return Error(ErrorCode::io, "the change is in doubt, and may be there after reopening: " +
                                    committed.error().message());
  }
  return committed;
}

void Overhaul::undo() {
  const Checkpointer::Turn turn = engine_.checkpointer.take_turn();
  const FlushScheduler::Pause pause(engine_.scheduler);
  const std::vector<LargeValueRef> large_values = engine_.tree.pending_large_values();
  engine_.tree.reset(before_->root, root_before_);
  engine_.space.restore_tree(*before_->blocks);
  for (const LargeValueRef& value : large_values) {
    const Run run = value.run();
    engine_.space.update({}, {&run, 1});
  }
  end();
}

void Overhaul::end() {
  engine_.timeline.thaw();
  engine_.committer.forget_history();
  before_.reset();
  engine_.reclaimer.collect();
}

}  // namespace deltaleaf::internal

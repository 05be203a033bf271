#include "runtime/expiry_sweep.h"

#include <set>

#include "checkpoint/full_device_flush.h"
#include "tree/read/inner_walk.h"

namespace deltaleaf::internal {

namespace {

// Finds the first few twigs that are due, by their lower fences.
class DueTwigs final : public InnerWalk::Visitor {
 public:
  explicit DueTwigs(Time horizon) : horizon_(horizon) {}

  [[nodiscard]] const std::set<std::string>& keys() const { return keys_; }
  /// The earliest time that it has seen, due or not.
  [[nodiscard]] SweepTime earliest() const { return earliest_; }
  /// Whether there may be more after the last.
  [[nodiscard]] bool is_full() const { return keys_.size() == kMost; }

 private:
  static constexpr std::size_t kMost = 64;

  void segment(const Segment& segment) override {
    if (note(segment.sweep_at)) add(segment.fences().lower);
  }

  bool enters(const NodeRef& node, unsigned level, Fences fences) override {
    const bool must_be_asked = node.digest.sweep_at == 0;
    if ((!must_be_asked && !note(node.digest.sweep_at)) ||
        (is_full() && fences.lower > *keys_.rbegin()))
      return false;
    // A time of 0 says only that the twig has to be asked.
    if (level != 0 || (must_be_asked && node.log.empty())) return true;
    add(fences.lower);
    return false;
  }

  void leaf(const LeafRef& leaf, Fences, Fences twig) override {
    if (note(leaf.sweep_at)) add(twig.lower);
  }

  bool note(SweepTime time) {
    earliest_ = std::min(earliest_, time);
    return is_due(time, horizon_);
  }

  void add(std::string_view key) {
    earliest_ = 0;
    keys_.emplace(key);
    if (keys_.size() > kMost) keys_.erase(std::prev(keys_.end()));
  }

  const Time horizon_;
  SweepTime earliest_ = kNoSweep;
  std::set<std::string> keys_;
};

}  // namespace

Result<SweepTime> ExpirySweep::run() {
  const Storage& storage = parts_.tree.storage();
  if (parts_.tree.rules.features().expiring_trees == 0) return kNoSweep;
  if (storage.state.in_overhaul()) return SweepTime{0};
  const Time horizon = parts_.timeline.expiry_horizon();
  Status shortage;
  for (std::string from;;) {
    DueTwigs due(horizon);
    const Status walked = InnerWalk(reads_, {from, {}}, due).run();
    if (!walked && !storage.disk.is_local_damage(walked, storage.pool)) return walked;
    for (auto key = due.keys().lower_bound(from); key != due.keys().end(); ++key) {
      // Another twig may need less room.
      const Status swept = sweep_twig(*key);
      if (!swept && !failed_with(swept, ErrorCode::no_space)) return swept;
      if (!swept) shortage = swept;
    }
    if (!due.is_full()) {
      DELTALEAF_TRY(shortage);
      return from.empty() ? due.earliest() : 0;
    }
    from = *due.keys().rbegin() + '\0';
  }
}

// On a full device it works in the reserve, so each twig must give its space back at once.
Status ExpirySweep::sweep_twig(std::string_view key) {
  const Storage& storage = parts_.tree.storage();
  const auto unless_damage = [&](const Status& status) {
    return status || storage.disk.is_local_damage(status, storage.pool) ? Status{} : status;
  };
  if (storage.state.is_full() && checkpointer_.policy().uses_wal()) {
    const CheckpointLock lock = checkpointer_.lock_after_others();
    DELTALEAF_TRY(storage.state.check_writable());
    if (storage.state.in_overhaul() || !storage.state.is_full()) return {};
    return unless_damage(
        FullDeviceFlush(parts_, checkpointer_.policy(), checkpointer_.writer(lock)).sweep(key));
  }
  const Status flushed = parts_.scheduler.flush_to_leaves(key);
  if (failed_with(flushed, ErrorCode::no_space)) parts_.full.note();
  DELTALEAF_TRY(unless_damage(flushed));
  if (!storage.state.is_full() && !checkpointer_.due()) return {};
  const CheckpointLock lock = checkpointer_.lock_after_others();
  return checkpointer_.checkpoint(lock, checkpointer_.due().value_or(CheckpointDepth::light));
}

}  // namespace deltaleaf::internal

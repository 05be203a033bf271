#include "backup/store_moment.h"

#include "engine/copy.h"
#include "space/large_values.h"
#include "tree/node/folding.h"
#include "tree/read/key_steps.h"

namespace deltaleaf::internal {
namespace {

std::string without_places(const Record& record) {
  return *move_large_values(record, [](LargeValueRef value) -> Result<LargeValueRef> {
    value.place = 0;
    return value;
  });
}

// Runs `work` on each large value, up to the first failure.
template <class Work>
Status try_each_large_value(const Record& record, Work work) {
  Status status;
  for_each_large_value(record, [&](const LargeValueRef& value) {
    if (status) status = work(value);
  });
  return status;
}

}  // namespace

BackupHead StoreMoment::head() const {
  const MaintenanceParts& parts = engine_.maintenance();
  BackupHead head{.time = moment_.time,
                  .geometry = engine_.storage().geometry,
                  .file_mode = mode_for_copy(engine_),
                  .has_operands = parts.tree.rules.features().has_operands};
  head.store_id = parts.checkpointer.writer(parts.checkpointer.lock()).superblock().store_id;
  return head;
}

std::uint64_t StoreMoment::estimate_bytes() const {
  return stored_bytes(engine_) + engine_.stats().memory.deltas;
}

Record StoreMoment::usual_form(Record record) const {
  if (record.kind != Kind::steps) return record;
  const Outcome outcome = outcome_of(record.value);
  if (!outcome.exists_at(moment_.time)) return {record.key, {}, Kind::remove};
  record.value = outcome.steps;
  const Step step = first_step(record);
  const bool is_plain = step.type == Step::Type::put && step.until == kNever &&
                        step.bytes.end() == record.value.end() &&
                        step.bytes.size() <= engine_.storage().geometry.max_inline_value();
  return is_plain ? Record{record.key, step.bytes, step.is_large ? Kind::put_large : Kind::put}
                  : record;
}

// A snapshot does not keep a rebase from folding operands, and freeing what is large among them. In
// a packed store it may also move a large value. A lookup holds the blocks that it has found.
Status StoreMoment::with_large_values(const Record& record, const Use& use) const {
  const bool may_move = record.kind == Kind::steps || engine_.storage().geometry.is_packed();
  return may_move && has_large_value(record) ? look_up(record.key, use) : use(record);
}

Status StoreMoment::look_up(std::string_view key, const Use& use) const {
  StepStack stack;
  KeySteps steps(engine_.reader().path(), moment_, key, stack);
  DELTALEAF_TRY(steps.gather());
  return use(usual_form({key, stack.steps(), Kind::steps}));
}

Status StoreMoment::write(const Record& record, BackupRecordWriter& out) const {
  const Storage& storage = engine_.storage();
  DELTALEAF_TRY(out.add(record));
  return try_each_large_value(record, [&](const LargeValueRef& value) {
    return stream_large_value(storage.disk, storage.pool, value,
                              [&](std::string_view parts) { return out.add_value(parts); });
  });
}

Result<bool> StoreMoment::has_only_moved(const Record& record, BackupRecordReader& old) const {
  if (record.kind != old.record()->kind || !has_large_value(record) ||
      without_places(record) != without_places(*old.record())) {
    return false;
  }
  // The references agree in 32 bits of checksum, which alone would take too much on trust.
  const Storage& storage = engine_.storage();
  bool is_same = true;
  DELTALEAF_TRY(try_each_large_value(record, [&](const LargeValueRef& value) -> Status {
    std::uint64_t before = 0;
    std::uint64_t now = 0;
    const auto into = [](std::uint64_t& sum) {
      return [&sum](std::string_view parts) {
        sum = extend_value_checksum(sum, parts);
        return Status{};
      };
    };
    DELTALEAF_TRY(old.read_value(value, into(before)));
    DELTALEAF_TRY(stream_large_value(storage.disk, storage.pool, value, into(now)));
    is_same &= before == now;
    return {};
  }));
  return is_same;
}

}  // namespace deltaleaf::internal

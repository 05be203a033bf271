#include "backup/record_loader.h"

#include <set>

#include "tree/node/folding.h"

namespace deltaleaf::internal {

Status RecordLoader::take(BackupRecordReader& in) {
  Record record = *in.record();
  const std::size_t most_inline = target_.geometry.max_inline_value();
  if (record.kind == Kind::put && record.value.size() > most_inline) return in.malformed();
  bool exists = record.kind != Kind::remove;
  if (record.kind == Kind::steps) {
    const Outcome outcome = outcome_of(record.value);
    if (outcome.steps.size() != record.value.size()) return in.malformed();
    exists = outcome.exists_at(time_);
  }
  const bool is_wanted = exists && !hidden_.has(record.key);
  if (record.kind == Kind::put) return is_wanted ? load_.put_stored(record) : Status{};

  Result<std::string> value =
      move_large_values(record, [&](const LargeValueRef& large) -> Result<LargeValueRef> {
        if (is_wanted) return load_value(in, large);
        DELTALEAF_TRY(in.read_value(large, [](std::string_view) { return Status{}; }));
        return large;
      });
  if (!value || !is_wanted) return value.status();
  if (value->size() > most_inline) value = shorten(*value);
  DELTALEAF_TRY(value);
  record.value = *value;
  return load_.put_stored(record);
}

Result<LargeValueRef> RecordLoader::load_value(BackupRecordReader& in, const LargeValueRef& value) {
  LargeValueWriter writer(target_.for_large_values(), value.size);
  DELTALEAF_TRY(in.read_value(value, [&](std::string_view part) { return writer.add(part); }));
  Result<LargeValueRef> written = writer.finish();
  if (written && written->checksum != value.checksum) return in.malformed();
  return written;
}

// Operands that were pending may be too many for a page. Moving them to blocks of their own takes
// some of their large values along, whose first blocks are then not needed.
Result<std::string> RecordLoader::shorten(std::string_view steps) {
  std::vector<Run> added;
  Result<std::string> spilled = spill_steps(target_, target_, outcome_of(steps), added);
  DELTALEAF_TRY(spilled);
  std::set<std::uint64_t> kept;
  for_each_large_value({{}, *spilled, Kind::steps},
                       [&](const LargeValueRef& value) { kept.insert(value.place); });
  for_each_large_value({{}, steps, Kind::steps}, [&](const LargeValueRef& value) {
    if (!kept.contains(value.place)) target_.space.discard(value.run());
  });
  return spilled;
}

}  // namespace deltaleaf::internal

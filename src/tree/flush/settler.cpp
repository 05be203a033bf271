#include "tree/flush/settler.h"

#include <algorithm>

#include "tree/node/folding.h"

namespace deltaleaf::internal {

Result<LeafMerge> Settler::settle(const LeafMerge& merge) {
  const Records& records = merge.records;
  const DeltaSpan& deltas = merge.deltas;
  deltas_.reserve(deltas.size());
  std::size_t next = 0;
  for (std::size_t i = 0; i < records.size(); ++i) {
    Record base = records[i];
    const bool is_erased = merge.erased != nullptr && merge.erased->contains(base.key);
    base.key = after(base.key, merge.prefix_size);
    for (; next < deltas.size() && compare(deltas[next].key, base.key) < 0; ++next) {
      DELTALEAF_TRY(settle_key(nullptr, deltas.encoded(next)));
    }
    const bool has_delta = next < deltas.size() && deltas[next].key == base.key;
    if (is_erased || (has_delta && !is_open(deltas[next]))) {
      for_each_large_value(
          base, [&](const LargeValueRef& old) { update_.released.push_back(old.run()); });
    } else {
      DELTALEAF_TRY(settle_key(&base, has_delta ? deltas.encoded(next++) : nullptr));
    }
  }
  for (; next < deltas.size(); ++next) {
    DELTALEAF_TRY(settle_key(nullptr, deltas.encoded(next)));
  }
  return LeafMerge{records, merge.prefix_size, DeltaSpan(deltas_), merge.erased};
}

// Either may be null. With both, the delta is open.
Status Settler::settle_key(const Record* base, const char* delta) {
  const Record newest = delta != nullptr ? DeltaBuffer::record_at(delta) : *base;
  const auto is_settled = [&] {
    if (newest.kind != Kind::steps) return true;
    const Step step = first_step(newest);
    return step.type == Step::Type::put && step.until > horizon_ && step.until != kNever &&
           step.bytes.end() == newest.value.end() &&
           newest.value.size() <= storage_.geometry.max_inline_value();
  };
  if (is_settled()) {
    if (delta != nullptr) deltas_.push_back(delta);
    return {};
  }
  stack_.clear();
  if (stack_.put_under(newest) && base != nullptr && delta != nullptr) stack_.put_under(*base);
  DELTALEAF_TRY(settle_steps(newest.key, stack_.steps()));

  const Record settled = DeltaBuffer::record_at(deltas_.back());
  for_each_large_value({{}, stack_.steps(), Kind::steps}, [&](const LargeValueRef& old) {
    bool stays = false;
    for_each_large_value(settled,
                         [&](const LargeValueRef& kept) { stays |= kept.place == old.place; });
    if (!stays) update_.released.push_back(old.run());
  });
  return {};
}

Status Settler::settle_steps(std::string_view key, std::string_view steps) {
  const Outcome outcome = outcome_of(steps);
  if (!outcome.exists_at(horizon_)) {
    ++update_.records_expired;
    add({key, {}, Kind::remove});
    return {};
  }
  key_.assign(prefix_).append(key);
  std::optional<std::string> value;
  Status folded = Folding(storage_, rules_.operator_for(key_), key_).apply(outcome.steps, value);
  if (folded) {
    // A large value may need far more room than its operands did.
    Status added = add_value(key, *value, outcome.until);
    if (!failed_with(added, ErrorCode::no_space)) return added;
  }
  if (!folded && !failed_with(folded, ErrorCode::merge_failed) &&
      !storage_.disk.is_local_damage(folded, storage_.pool)) {
    return folded;
  }

  // The steps stay, for a reader to apply, or to hear why not.
  std::string kept = closed(outcome.steps);
  if (kept.size() > storage_.geometry.max_inline_value()) {
    Result<std::string> spilled = spill_steps(storage_, storage_, outcome, update_.added);
    DELTALEAF_TRY(spilled);
    kept = std::move(*spilled);
  }
  add({key, kept, Kind::steps});
  return {};
}

Status Settler::add_value(std::string_view key, std::string_view value, Time until) {
  Step step{.bytes = value, .until = until};
  LargeValueRef large;
  if (value.size() + (until == kNever ? 0 : kMaxStepOverhead) >
      storage_.geometry.max_inline_value()) {
    const Result<LargeValueRef> written = spill_value(storage_, value, update_.added);
    DELTALEAF_TRY(written);
    large = *written;
    step.bytes = large.encoded();
    step.is_large = true;
  }
  if (until == kNever) {
    add({key, step.bytes, step.is_large ? Kind::put_large : Kind::put});
  } else {
    std::string steps;
    append_step(steps, step);
    add({key, steps, Kind::steps});
  }
  return {};
}

void Settler::add(const Record& delta) {
  deltas_.push_back(made_.emplace_back(DeltaBuffer::encode_alone(storage_.pool, delta)).data());
}

std::optional<std::string> StepShortener::operator()(std::string_view key,
                                                     std::string_view steps) const {
  const std::string stored_key = std::string(prefix).append(key);
  const Record record{stored_key, steps, Kind::steps};
  const MergeOperator& merge_operator = rules.operator_for(stored_key);
  if (!merge_operator.apply || has_large_value(record)) return std::nullopt;
  Step whole;
  std::optional<std::string> value;
  if (is_open(record)) {
    // The record that they lie on may have expired between two that have times.
    bool have_times = false;
    for_each_step(record, [&](const Step& step) { have_times |= step.at != 0; });
    if (have_times || !merge_operator.is_associative) return std::nullopt;
    whole = first_step(record);
    value = whole.bytes;
    steps = {whole.bytes.end(), steps.end()};
  } else {
    const Outcome outcome = outcome_of(steps);
    whole.until = outcome.until;
    steps = outcome.steps;
  }
  if (!Folding(storage, merge_operator, stored_key).apply(steps, value)) return std::nullopt;
  whole.bytes = *value;
  std::string shorter;
  append_step(shorter, whole);
  return shorter;
}

}  // namespace deltaleaf::internal

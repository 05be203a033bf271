#include "tree/node/folding.h"

#include <exception>

#include "format/long_keys.h"
#include "format/stored_key.h"
#include "space/large_values.h"

namespace deltaleaf::internal {

namespace {

// A value of this size stays in its own blocks, so that no piece nears the limit of a value.
constexpr std::size_t kSpilledPiece = kMaxValueSize / 4;

Error malformed_spill(const Step& step) {
  return damage("list of merge operands", step.large().address(), "is malformed");
}

bool are_flat(std::string_view steps) {
  StepReader reader(steps);
  for (Step step; reader.next(step);) {
    if (step.is_large || step.type > Step::Type::operand) return false;
  }
  return reader.ok();
}

}  // namespace

Status Folding::apply(std::string_view steps, std::optional<std::string>& value) {
  Step step;
  for (StepReader reader(steps); reader.next(step);) {
    DELTALEAF_TRY(apply(step, value));
  }
  return {};
}

Status Folding::apply(const Step& step, std::optional<std::string>& value) {
  if (step.type == Step::Type::remove) {
    value.reset();
    return {};
  }
  std::string large;
  if (step.is_large) {
    DELTALEAF_TRY(read_large_value(storage_.disk, storage_.pool, step.large(), large));
  }
  if (step.type == Step::Type::spilled) {
    return are_flat(large) ? apply(large, value) : malformed_spill(step);
  }
  if (step.type == Step::Type::operand)
    return apply_operand(step.is_large ? large : step.bytes, value);
  if (step.is_large) {
    value = std::move(large);
  } else {
    value = step.bytes;
  }
  return {};
}

Status Folding::apply_operand(std::string_view operand, std::optional<std::string>& value) {
  const std::optional<UserKey> user = split_stored_key(key_);
  if (!operator_.apply || !user) return failure("was not given; pass it in the Options");
  ++operands_;
  Status applied;
  try {
    const lock_order::DeviceCall outside;
    applied = operator_.apply(user->key.substr(0, LongKeys(storage_.geometry).longest_plain()),
                              value, operand);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& thrown) {
    return failure(std::string("threw: ") + thrown.what());
  } catch (...) {
    return failure("threw an exception");
  }
  if (!applied) return failure("failed: " + applied.error().message());
  if (!value) return failure("gave no value");
  return value->size() <= kMaxValueSize ? Status{} : failure("gave a value of more than 1 GiB");
}

Error Folding::failure(std::string_view problem) const {
  return {ErrorCode::merge_failed, "the key " + describe_key(key_) +
                                       " has operands, and the merge operator " +
                                       quoted(operator_.name) + " " + std::string(problem)};
}

Result<LargeValueRef> spill_value(const Storage& storage, std::string_view value,
                                  std::vector<Run>& added) {
  added.reserve(added.size() + 1);
  Result<LargeValueRef> ref = write_large_value(storage.for_large_values(), value);
  if (ref) added.push_back(ref->run());
  return ref;
}

Result<std::string> spill_steps(const Storage& source, const Storage& target,
                                const Outcome& outcome, std::vector<Run>& added) {
  std::string steps;
  std::string piece;
  const auto add = [&](Step::Type type, const LargeValueRef& ref) {
    append_step(steps, {type, ref.encoded(), true, steps.empty() ? outcome.until : kNever});
  };
  const auto end_piece = [&]() -> Status {
    if (piece.empty()) return {};
    const Result<LargeValueRef> ref = spill_value(target, std::exchange(piece, {}), added);
    if (ref) add(Step::Type::spilled, *ref);
    return ref.status();
  };

  std::size_t left = 0;
  for_each_step({{}, outcome.steps, Kind::steps}, [&](const Step& step) { left += step.size(); });
  Step step;
  for (StepReader reader(outcome.steps); reader.next(step);) {
    // What is larger than all after it stays in place, so a byte is rewritten only a few times.
    left -= step.size();
    if (&source == &target && step.is_large && piece.empty() && step.size() > left) {
      add(step.type, step.large());
      continue;
    }
    std::string large;
    if (step.is_large) {
      DELTALEAF_TRY(read_large_value(source.disk, source.pool, step.large(), large));
      step.bytes = large;
    }
    if (step.bytes.size() >= kSpilledPiece || piece.size() >= kSpilledPiece) {
      DELTALEAF_TRY(end_piece());
    }
    if (step.bytes.size() >= kSpilledPiece) {
      const Result<LargeValueRef> ref = spill_value(target, step.bytes, added);
      DELTALEAF_TRY(ref);
      add(step.type, *ref);
    } else if (step.type == Step::Type::spilled) {
      piece.append(step.bytes);
    } else {
      append_step(piece, {step.type, step.bytes});
    }
  }
  DELTALEAF_TRY(end_piece());
  steps = closed(steps);
  if (steps.size() <= target.geometry.max_inline_value()) return steps;
  return Error(ErrorCode::too_large,
               "a key has more operands than can be kept without merging them");
}

}  // namespace deltaleaf::internal

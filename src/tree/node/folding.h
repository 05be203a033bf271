#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "deltaleaf/merge_operator.h"
#include "format/steps.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// Applies steps to the value of one key.
class Folding {
 public:
  /// `key` is a stored key. An operator that was recorded, and not given, has only its name.
  Folding(const Storage& storage, const MergeOperator& merge_operator, std::string_view key)
      : storage_(storage), operator_(merge_operator), key_(key) {}

  /// It ignores their times, so they should be an Outcome's. It reads what is large.
  Status apply(std::string_view steps, std::optional<std::string>& value);

  /// How many it has applied.
  [[nodiscard]] std::size_t operands() const { return operands_; }

 private:
  Status apply(const Step& step, std::optional<std::string>& value);
  Status apply_operand(std::string_view operand, std::optional<std::string>& value);
  [[nodiscard]] Error failure(std::string_view problem) const;

  const Storage& storage_;
  const MergeOperator& operator_;
  const std::string_view key_;
  std::size_t operands_ = 0;
};

/// Makes the steps of an Outcome short enough for a page of `target`, with no operator: they go to
/// newly claimed blocks there, which `added` gets. Their own large values lie in `source`.
Result<std::string> spill_steps(const Storage& source, const Storage& target,
                                const Outcome& outcome, std::vector<Run>& added);

/// Writes a value that is too long for a page to newly claimed blocks. It may use the headroom.
Result<LargeValueRef> spill_value(const Storage& storage, std::string_view value,
                                  std::vector<Run>& added);

/// The value of `record` with each of its large values in the place that `move` gives.
template <class Move>
Result<std::string> move_large_values(const Record& record, Move move) {
  std::string value(record.value);
  Status status;
  for_each_step(record, [&](const Step& step) {
    if (!step.is_large || !status) return;
    const Result<LargeValueRef> moved = move(step.large());
    status = moved.status();
    if (moved) store(value.data() + (step.bytes.data() - record.value.data()), *moved);
  });
  DELTALEAF_TRY(status);
  return value;
}

}  // namespace deltaleaf::internal

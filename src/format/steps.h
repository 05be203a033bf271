#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/store_clock.h"
#include "format/record.h"

namespace deltaleaf::internal {

// A record of Kind::steps says what happened to its key, oldest first. Two series of steps make one
// by being put end to end, so no layer needs a merge operator to keep or to move them.

struct Step {
  enum class Type : std::uint8_t {
    put,
    operand,
    remove,
    /// Large bytes that are steps themselves, with no times and nothing large among them.
    spilled,
    // These two stand alone in a commit, for the keys from the record's on.
    /// The bytes are the first key after the range, or empty if there is none.
    remove_range,
    /// The deltas that follow take the place of those after a commit. The bytes are its sequence,
    /// and then the range's end.
    logged_again,
  };

  Type type = Type::put;
  std::string_view bytes;
  /// The bytes are an encoded LargeValueRef.
  bool is_large = false;
  /// When the record expires, if this step puts or creates it.
  Time until = kNever;
  /// When an operand was committed, which tells whether its record had expired. 0 is before any
  /// had.
  Time at = 0;

  /// Whether what came before it counts.
  [[nodiscard]] bool is_open() const { return type == Type::operand || type == Type::spilled; }
  [[nodiscard]] LargeValueRef large() const { return LargeValueRef::decode(bytes); }
  [[nodiscard]] std::size_t size() const { return is_large ? large().size : bytes.size(); }
};

/// The most that a step of an inline value takes beyond its bytes.
inline constexpr std::size_t kMaxStepOverhead = 17;
/// The same for a step of any size.
inline constexpr std::size_t kMaxStepHeaderSize = 20;

char* store_step(char* to, const Step& step);
void append_step(std::string& steps, const Step& step);

/// Walks untrusted steps.
class StepReader {
 public:
  explicit StepReader(std::string_view steps) : in_(steps) {}

  /// False at the end, and at a malformed step: ok() tells which.
  bool next(Step& step) {
    if (in_.at_end()) return false;
    const std::uint64_t header = in_.varint();
    // A header's low bits are the step's type, where it has no times and nothing large.
    if ((header & 7) > static_cast<std::uint64_t>(Step::Type::operand)) {
      return read_rest(header, step);
    }
    step = {static_cast<Step::Type>(header & 7), in_.bytes(header >> 3)};
    return in_.ok();
  }
  [[nodiscard]] bool ok() const { return in_.ok(); }

 private:
  bool read_rest(std::uint64_t header, Step& step);

  ByteReader in_;
};

/// A record of any kind as a step. If it has several, this is the first.
inline Step first_step(const Record& record) {
  Step step{.type = record.kind == Kind::remove ? Step::Type::remove : Step::Type::put,
            .bytes = record.value,
            .is_large = record.kind == Kind::put_large};
  if (record.kind == Kind::steps) StepReader(record.value).next(step);
  return step;
}

/// Whether a delta depends on what its key held before.
inline bool is_open(const Record& delta) {
  return delta.kind == Kind::steps && first_step(delta).is_open();
}

/// Where it ends, if the change removes a range.
inline std::optional<std::string_view> range_end(const Record& change) {
  if (change.kind != Kind::steps) [[likely]] {
    return std::nullopt;
  }
  const Step step = first_step(change);
  return step.type == Step::Type::remove_range ? std::optional(step.bytes) : std::nullopt;
}

template <class Visit>
void for_each_step(const Record& record, Visit visit) {
  if (record.kind != Kind::steps) return visit(first_step(record));
  Step step;
  for (StepReader reader(record.value); reader.next(step);) visit(step);
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_large_value(const Record& record, Visit visit) {
  if (record.kind == Kind::put || record.kind == Kind::remove) [[likely]] {
    return;
  }
  for_each_step(record, [&](const Step& step) {
    if (step.is_large) visit(step.large());
  });
}

inline bool has_large_value(const Record& record) {
  bool found = false;
  for_each_large_value(record, [&](const LargeValueRef&) { found = true; });
  return found;
}

/// What all of a key's steps come to, as far as that shows without an operator.
struct Outcome {
  /// Those since the record was last put or created. Empty if it was removed.
  std::string_view steps;
  Time until = kNever;

  [[nodiscard]] bool exists_at(Time time) const { return !steps.empty() && time < until; }
  /// The value, if the steps are one put, and it is not large.
  [[nodiscard]] std::optional<std::string_view> plain_value() const {
    const Step step = first_step({{}, steps, Kind::steps});
    const bool is_plain =
        step.type == Step::Type::put && !step.is_large && step.bytes.end() == steps.end();
    return is_plain ? std::optional(step.bytes) : std::nullopt;
  }
};

Outcome outcome_of(std::string_view steps);

/// The same steps, made to count on nothing before them.
inline std::string closed(std::string_view steps) {
  std::string whole;
  if (is_open({{}, steps, Kind::steps})) append_step(whole, {Step::Type::remove});
  return whole.append(steps);
}

/// When a record or delta of any kind expires, if nothing is before it.
inline Time expiry_of(const Record& record) {
  return record.kind == Kind::steps ? outcome_of(record.value).until : kNever;
}

/// Gathers one key's deltas, newest first, into one.
class StepStack {
 public:
  /// False once nothing older can matter.
  bool put_under(const Record& older);

  void clear() {
    first_ = bytes_.size();
    deltas_ = 0;
    is_closed_ = false;
  }

  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] std::size_t deltas() const { return deltas_; }
  /// They last until the next change.
  [[nodiscard]] std::string_view steps() const { return after(bytes_, first_); }

 private:
  void prepend(std::string_view bytes);

  std::string bytes_;
  std::size_t first_ = 0;
  std::size_t deltas_ = 0;
  bool is_closed_ = false;
};

}  // namespace deltaleaf::internal

#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"
#include "format/record.h"
#include "format/steps.h"

// The changes of one commit, in the order given. A WriteBatch and the WAL both hold this form.

namespace deltaleaf::internal {

/// The stored key is `prefix` and then the record's.
inline std::size_t change_size(std::string_view prefix, const Record& record) {
  const std::size_t key_size = prefix.size() + record.key.size();
  return varint_size(make_tag(key_size, record.kind)) + varint_size(record.value.size()) +
         key_size + record.value.size();
}

inline char* store_change(char* to, std::string_view prefix, const Record& record) {
  to = store_varint(to, make_tag(prefix.size() + record.key.size(), record.kind));
  to = store_varint(to, record.value.size());
  return copy_bytes(copy_bytes(copy_bytes(to, prefix), record.key), record.value);
}

inline void append_change(std::string& changes, std::string_view prefix, const Record& record) {
  const std::size_t end = changes.size();
  changes.resize(end + change_size(prefix, record));
  store_change(changes.data() + end, prefix, record);
}

class ChangeReader {
 public:
  explicit ChangeReader(std::string_view changes) : in_(changes) {}

  /// False at the end, and at a change that is cut short: ok() tells which.
  bool next(Record& record) {
    if (in_.at_end()) return false;
    const std::uint64_t tag = in_.varint();
    const std::uint64_t value_size = in_.varint();
    record.kind = kind_of_tag(tag);
    record.key = in_.bytes(length_of_tag(tag));
    record.value = in_.bytes(value_size);
    return in_.ok();
  }

  [[nodiscard]] bool ok() const { return in_.ok(); }

 private:
  ByteReader in_;
};

/// A put without times takes the plain form.
inline void append_step_change(std::string& changes, std::string_view prefix, std::string_view key,
                               const Step& step) {
  if (step.type == Step::Type::put && step.until == kNever && step.at == 0) {
    return append_change(changes, prefix,
                         {key, step.bytes, step.is_large ? Kind::put_large : Kind::put});
  }
  std::string steps;
  append_step(steps, step);
  append_change(changes, prefix, {key, steps, Kind::steps});
}

/// A change that removes the stored keys from `begin` up to `end`.
inline void append_range_removal(std::string& changes, std::string_view begin,
                                 std::string_view end) {
  append_step_change(changes, {}, begin, {Step::Type::remove_range, end});
}

/// Whether it is about a range of keys, and well formed. A bound may be one byte longer than a key.
inline bool is_valid_range_change(const Record& change) {
  Step step;
  StepReader reader(change.value);
  if (change.kind != Kind::steps || !reader.next(step) || step.type <= Step::Type::spilled) {
    return false;
  }
  const std::string_view end =
      after(step.bytes, step.type == Step::Type::logged_again ? sizeof(Sequence) : 0);
  return !reader.next(step) && reader.ok() && (end.empty() || change.key < end) &&
         std::max(change.key.size(), end.size()) <= kMaxStoredKeySize + 1;
}

/// Whether changes read from a device may be applied.
inline bool changes_are_valid(std::string_view changes, const Geometry& geometry) {
  ChangeReader reader(changes);
  for (Record record; reader.next(record);) {
    if (is_valid_range_change(record)) continue;
    if (record.key.empty() || record.key.size() > kMaxStoredKeySize ||
        record.value.size() > geometry.max_inline_value() ||
        !value_suits(record.kind, record.value)) {
      return false;
    }
  }
  return reader.ok();
}

}  // namespace deltaleaf::internal

#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"
#include "format/record.h"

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

/// Whether changes read from a device may be applied.
inline bool changes_are_valid(std::string_view changes, const Geometry& geometry) {
  ChangeReader reader(changes);
  for (Record record; reader.next(record);) {
    if (record.key.empty() || record.key.size() > kMaxStoredKeySize ||
        record.value.size() > geometry.max_inline_value() ||
        !value_suits(record.kind, record.value)) {
      return false;
    }
  }
  return reader.ok();
}

}  // namespace deltaleaf::internal

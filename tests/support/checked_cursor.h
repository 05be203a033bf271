#pragma once

#include <optional>
#include <string>

#include "deltaleaf/cursor.h"
#include "support/model.h"

namespace deltaleaf::test {

/// Moves a cursor and a position in a std::map together, and requires them to agree. The map may
/// change between moves, as a transaction's view does.
class CheckedCursor {
 public:
  CheckedCursor(Cursor cursor, const CursorOptions& options, const Records& records);

  void seek(const std::string& key);
  void seek_for_prev(const std::string& key);
  void first();
  void last();
  void next();
  void prev();
  [[nodiscard]] bool valid() const { return key_.has_value(); }

 private:
  void expect_from(Records::const_iterator candidate);
  void expect_before(Records::const_iterator limit);
  void expect_at(Records::const_iterator record);
  [[nodiscard]] Records::const_iterator end_of_range() const;

  Cursor cursor_;
  const Records* records_;
  /// The bounds and the prefix as one range.
  KeyRange range_;
  std::optional<std::string> key_;
};

}  // namespace deltaleaf::test

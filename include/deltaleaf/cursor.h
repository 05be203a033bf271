#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "deltaleaf/expiry.h"
#include "deltaleaf/export.h"
#include "deltaleaf/status.h"
#include "deltaleaf/tree.h"

namespace deltaleaf {

namespace internal {
struct Access;
class CursorState;

/// Lives in the Cursor, so that reading the current record needs no call into the library.
struct CursorRecord {
  std::string_view key;
  std::string_view value;
  bool valid = false;
  bool value_on_device = false;
};
}  // namespace internal

/// The keys k with begin <= k < end. Without `end` it runs to the last key.
struct KeyRange {
  std::string begin{};
  std::optional<std::string> end{};
};

/// A cursor shows the keys that meet all of these.
struct CursorOptions {
  Tree tree{};
  /// Inclusive.
  std::string lower_bound{};
  /// Exclusive.
  std::optional<std::string> upper_bound{};
  std::string prefix{};
};

/// Walks one moment of one tree in key order. It starts at no record. One thread uses it at a time.
class DELTALEAF_API Cursor {
 public:
  Cursor(Cursor&& other) noexcept;
  Cursor& operator=(Cursor&& other) noexcept;
  ~Cursor();

  /// Moves to the first key at or after `key`.
  void seek(std::string_view key);
  /// Moves to the last key at or before `key`.
  void seek_for_prev(std::string_view key);
  void first();
  void last();
  /// These do nothing unless valid().
  void next();
  void prev();

  /// False past either end, and after an error: check status() when a loop ends.
  [[nodiscard]] bool valid() const { return record_.valid; }
  /// The views last until the cursor moves. They are empty unless valid().
  [[nodiscard]] std::string_view key() const { return record_.key; }
  /// A large value is read, and operands are merged, here on first use. If that fails, the cursor
  /// stops with the error.
  [[nodiscard]] std::string_view value() const {
    if (record_.value_on_device) [[unlikely]] {
      load_value();
    }
    return record_.value;
  }
  /// Nothing for a record that does not expire, and unless valid().
  [[nodiscard]] std::optional<TimePoint> expires_at() const;

  /// The error that stopped the cursor, if any. Positioning it anew clears the error.
  Status status() const;

 private:
  friend struct internal::Access;
  explicit Cursor(std::unique_ptr<internal::CursorState> state);
  void load_value() const;

  std::unique_ptr<internal::CursorState> state_;
  mutable internal::CursorRecord record_;
};

}  // namespace deltaleaf

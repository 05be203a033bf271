#pragma once

#include <cassert>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "deltaleaf/export.h"

namespace deltaleaf {

/// The numbers are stable, and the C API uses the same ones.
enum class ErrorCode {
  invalid_argument = 1,    ///< An option or argument makes no sense.
  too_large = 2,           ///< A key, value or name passes its limit. Nothing was written.
  not_found = 3,           ///< No such store or named tree. A missing key is not an error.
  not_a_store = 4,         ///< The path holds someone else's data.
  unsupported_format = 5,  ///< A newer format, a missing codec, or an upgrade that is off.
  locked = 6,              ///< The store or device is in use elsewhere.
  read_only = 7,           ///< Opened read-only, or read-only since a flush failed.
  conflict = 8,            ///< Another writer got in the way. Try again, or refresh a reader.
  no_space = 9,            ///< The device is full. Reads and removes still work.
  io = 10,                 ///< The device or the operating system reported a failure.
  corruption = 11,         ///< Stored bytes failed a check.
  closed = 12,             ///< The store, transaction or loader has ended.
  out_of_memory = 13,      ///< The budget, or the process, has too little memory.
  merge_failed = 14,       ///< The key's merge operator is missing, or failed. Nothing is lost.
};

/// The enumerator's name, such as "no_space". The text is static and ends in a zero byte.
DELTALEAF_API std::string_view to_string(ErrorCode code);

class Error {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  [[nodiscard]] ErrorCode code() const { return code_; }
  /// What failed, where, and what to do about it.
  [[nodiscard]] const std::string& message() const { return message_; }

 private:
  ErrorCode code_;
  std::string message_;
};

/// Success, which converts to true, or an Error.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::make_shared<const Error>(std::move(error))) {}

  [[nodiscard]] bool ok() const { return error_ == nullptr; }
  explicit operator bool() const { return ok(); }

  /// Requires a failure.
  [[nodiscard]] const Error& error() const {
    assert(!ok());
    return *error_;
  }

 private:
  std::shared_ptr<const Error> error_;
};

/// A value, which converts to true, or an Error.
template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T>
    requires(std::is_convertible_v<U &&, T> && !std::is_same_v<std::remove_cvref_t<U>, Result> &&
             !std::is_same_v<std::remove_cvref_t<U>, Status>)
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}
  Result(Error error) : status_(std::move(error)) {}
  /// Requires a failure.
  Result(Status failure) : status_(std::move(failure)) { assert(!status_); }

  [[nodiscard]] bool ok() const { return value_.has_value(); }
  explicit operator bool() const { return ok(); }
  const Status& status() const { return status_; }
  /// Requires a failure.
  [[nodiscard]] const Error& error() const { return status_.error(); }

  // These require success.
  [[nodiscard]] T& value() & { return *value_; }
  [[nodiscard]] const T& value() const& { return *value_; }
  [[nodiscard]] T value() && { return std::move(*value_); }
  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T operator*() && { return std::move(*value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace deltaleaf

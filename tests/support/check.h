#pragma once

#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "deltaleaf/status.h"

namespace deltaleaf::test {

using Where = std::source_location;

/// The store broke a promise. No injected fault excuses this.
class Violation : public std::runtime_error {
 public:
  explicit Violation(const std::string& what, Where where = Where::current());
};

/// A call that had to succeed returned an error. A test that injects faults may expect this.
class CallFailed : public std::runtime_error {
 public:
  CallFailed(const Error& error, Where where);
  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

void require(bool holds, std::string_view promise, Where where = Where::current());

void must(const Status& status, Where where = Where::current());

template <class T>
T must(Result<T> result, Where where = Where::current()) {
  must(result.status(), where);
  return std::move(result).value();
}

/// Requires a failure with this code, and with `words` in its message.
void must_fail(const Status& status, ErrorCode code, std::string_view words = {},
               Where where = Where::current());

template <class T>
void must_fail(const Result<T>& result, ErrorCode code, std::string_view words = {},
               Where where = Where::current()) {
  must_fail(result.status(), code, words, where);
}

[[nodiscard]] inline bool failed_with(const Status& status, ErrorCode code) {
  return !status && status.error().code() == code;
}

/// Whether a write that failed with this error may still take effect.
[[nodiscard]] bool is_in_doubt(const Error& error);

/// Any bytes as short, printable text.
[[nodiscard]] std::string show(std::string_view bytes);
[[nodiscard]] std::string show_value(const std::optional<std::string>& value);

}  // namespace deltaleaf::test

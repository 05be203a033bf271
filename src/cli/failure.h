#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "deltaleaf/status.h"

namespace deltaleaf::cli {

/// Ends the command. The code decides the exit status.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, ErrorCode code = ErrorCode::invalid_argument)
      : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

[[noreturn]] inline void fail_with_errno(std::string_view action, std::string_view name) {
  const std::string cause = std::generic_category().message(errno);
  throw Failure("cannot " + std::string(action) + " " + std::string(name) + ": " + cause,
                ErrorCode::io);
}

inline void check(const Status& status) {
  if (!status) throw Failure(status.error().message(), status.error().code());
}

template <class T>
T take(Result<T> result) {
  check(result.status());
  return std::move(*result);
}

inline void complain(const std::string& message) {
  // On a terminal, this replaces a progress line.
  std::fprintf(stderr, "%sdeltaleaf: %s\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "",
               message.c_str());
}

inline void warn(const std::string& message) { complain("warning: " + message); }

}  // namespace deltaleaf::cli

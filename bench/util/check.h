#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include "deltaleaf/status.h"

namespace deltaleaf::bench {

/// An engine returned something other than what was written.
class WrongData : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(const Status& status) {
  if (!status) throw std::runtime_error(status.error().message());
}

template <class T>
T checked(Result<T> result) {
  check(result.status());
  return std::move(result).value();
}

/// Runs `work`, and puts `context` before the message of its failure.
template <class Work>
auto with_context(const std::string& context, Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    throw std::invalid_argument(context.empty() ? error.what() : context + ": " + error.what());
  }
}

[[noreturn]] inline void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace deltaleaf::bench

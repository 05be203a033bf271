#pragma once

#include <string>
#include <utility>

#include "deltaleaf/status.h"
#include "gil.h"

namespace deltaleaf::python {

/// Carries an Error to where the GIL is held. It becomes the Python exception for its code.
struct Failure {
  Error error;
};

[[noreturn]] inline void fail(ErrorCode code, std::string message) {
  throw Failure{Error(code, std::move(message))};
}

inline void check(const Status& status) {
  if (!status) throw Failure{status.error()};
}

template <class T>
T value_of(Result<T> result) {
  check(result.status());
  return std::move(*result);
}

/// Raises a TypeError: "`what` must be `wanted`, not" the type of `given`.
[[noreturn]] void refuse_type(const char* what, const char* wanted, nb::handle given);

/// Turns the exception that is being handled into Python's.
void set_python_error() noexcept;

/// For functions that Python calls without nanobind. They report an exception by giving `failed`.
template <class T, class Body>
T translating_errors(T failed, Body body) noexcept {
  try {
    return body();
  } catch (...) {
    set_python_error();
    return failed;
  }
}

void bind_errors();

}  // namespace deltaleaf::python

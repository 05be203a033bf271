#pragma once

#include <new>
#include <string>
#include <string_view>

#include "base/types.h"
#include "deltaleaf/status.h"

/// Returns from the calling function if a Status or Result holds an error.
#define DELTALEAF_TRY(...) DELTALEAF_TRY_NUMBERED(__COUNTER__, __VA_ARGS__)
// Each use has a name of its own, since the expression may hold a lambda with another.
#define DELTALEAF_TRY_NUMBERED(n, ...) DELTALEAF_TRY_NAMED(n, __VA_ARGS__)
#define DELTALEAF_TRY_NAMED(n, ...)                                       \
  if (const auto& outcome_##n = (__VA_ARGS__); !outcome_##n) [[unlikely]] \
  return ::deltaleaf::internal::failure_of(outcome_##n)

namespace deltaleaf::internal {

inline Status failure_of(const Status& status) { return status; }
template <class T>
Status failure_of(const Result<T>& result) {
  return result.status();
}

inline bool failed_with(const Status& status, ErrorCode code) {
  return !status && status.error().code() == code;
}

/// Reads as "the <what> at block <n> <problem>".
Error damage(std::string_view what, Address where, std::string_view problem);
Error closed_error();
/// Once it has been called, as every open does, it allocates nothing.
Status out_of_memory();
Error with_context(const Error& error, std::string_view context);

/// Turns a failed allocation in `work` into its error, so that one path cleans up after both.
template <class Work>
auto catch_bad_alloc(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
}

/// Any bytes as short, quoted, printable text.
std::string quoted(std::string_view bytes);
/// Or std::quoted would be chosen.
inline std::string quoted(const std::string& bytes) { return quoted(std::string_view(bytes)); }

}  // namespace deltaleaf::internal

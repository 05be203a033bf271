#pragma once

#include <cerrno>
#include <string>
#include <string_view>

#include "deltaleaf/status.h"

namespace deltaleaf::internal {

/// "cannot <action> <path>: <the system's words>", with the code that fits `error_number`.
Error posix_error(int error_number, std::string_view action, const std::string& path);

/// Repeats a call that returns -1 and sets errno, for as long as signals interrupt it.
template <class Call>
auto retry_interrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

}  // namespace deltaleaf::internal

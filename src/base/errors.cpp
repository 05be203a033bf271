#include "base/errors.h"

namespace deltaleaf::internal {

Error damage(std::string_view what, Address where, std::string_view problem) {
  return {ErrorCode::corruption, "the " + std::string(what) + " at block " +
                                     std::to_string(number(where)) + " " + std::string(problem)};
}

Error closed_error() { return {ErrorCode::closed, "the store is closed"}; }

Status out_of_memory() {
  // Never destroyed, since a program may use a store while it exits.
  static const Status* const failure =
      new Status(Error(ErrorCode::out_of_memory, "the system refused to allocate memory"));
  return *failure;
}

Error with_context(const Error& error, std::string_view context) {
  return {error.code(), std::string(context) + ": " + error.message()};
}

std::string quoted(std::string_view bytes) {
  constexpr std::size_t kShown = 64;
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string text = "\"";
  for (const char c : bytes.substr(0, kShown)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~' && c != '"' && c != '\\') {
      text += c;
    } else {
      text += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
  return text + (bytes.size() > kShown ? "\"..." : "\"");
}

}  // namespace deltaleaf::internal

#include "support/check.h"

namespace deltaleaf::test {
namespace {

std::string located(const std::string& what, Where where) {
  const std::string_view path = where.file_name();
  return std::string(path.substr(path.rfind('/') + 1)) + ":" + std::to_string(where.line()) + ": " +
         what;
}

std::string describe(const Error& error) {
  return std::string(to_string(error.code())) + " (" + error.message() + ")";
}

std::string escaped(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      text += c;
    } else {
      text += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return text;
}

}  // namespace

Violation::Violation(const std::string& what, Where where)
    : std::runtime_error(located(what, where)) {}

CallFailed::CallFailed(const Error& error, Where where)
    : std::runtime_error(located("failed with " + describe(error), where)), code_(error.code()) {}

void require(bool holds, std::string_view promise, Where where) {
  if (!holds) throw Violation("it is not so that " + std::string(promise), where);
}

void must(const Status& status, Where where) {
  if (!status) throw CallFailed(status.error(), where);
}

void must_fail(const Status& status, ErrorCode code, std::string_view words, Where where) {
  if (failed_with(status, code) && status.error().message().find(words) != std::string::npos) {
    return;
  }
  throw Violation("expected " + describe(Error(code, "..." + std::string(words) + "...")) +
                      ", got " + (status ? "success" : describe(status.error())),
                  where);
}

bool is_in_doubt(const Error& error) {
  return error.code() == ErrorCode::io || error.message().find("in doubt") != std::string::npos;
}

std::string show(std::string_view bytes) {
  constexpr std::size_t kEnd = 10;
  if (bytes.size() <= 2 * kEnd) return '"' + escaped(bytes) + '"';
  return '"' + escaped(bytes.substr(0, kEnd)) + "..." + escaped(bytes.substr(bytes.size() - kEnd)) +
         "\" (" + std::to_string(bytes.size()) + " B)";
}

std::string show_value(const std::optional<std::string>& value) {
  return value ? show(*value) : "missing";
}

}  // namespace deltaleaf::test

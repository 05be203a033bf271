#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace deltaleaf::cli {

/// How bytes are spelled as text.
enum class Encoding {
  /// Two hex digits a byte.
  hex,
  /// Printable ASCII stands for itself, and other bytes read `\hh`, as in LMDB's and WiredTiger's
  /// dumps. A backslash is written `\5c`, and read as `\\` too.
  print,
  /// As `print`, but printable UTF-8 stands for itself too.
  readable,
};

void encode(std::string_view bytes, Encoding encoding, std::string& out);
/// Safe to put in a message, a table or JSON.
std::string readable(std::string_view bytes);
/// In quotes, and cut short if it is long.
std::string excerpt(std::string_view bytes);

bool is_utf8(std::string_view bytes);
/// Whether it is printable UTF-8, in which tabs and line breaks count as printable.
bool is_printable(std::string_view bytes);
bool is_hex(std::string_view text);
/// With ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// Appends the bytes to `out`, and returns how much of `text` it used. That is all of it, unless
/// `more_follows`, when a few characters are left for the next call. Bad text throws a Failure.
std::size_t decode(std::string_view text, Encoding encoding, std::string& out,
                   bool more_follows = false);

}  // namespace deltaleaf::cli

#include "drive/text.h"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <sstream>

namespace deltaleaf::bench::drive {

std::string format_duration(double seconds) {
  if (seconds >= 5400) return format_fixed(seconds / 3600, 1) + " h";
  if (seconds >= 120) return format_fixed(seconds / 60, 0) + " min";
  return format_fixed(seconds, seconds < 10 ? 1 : 0) + " s";
}

std::string format_fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string to_ascii(std::string_view text) {
  constexpr std::string_view kPadding(" \t\r\n\0", 5);
  const std::size_t first = text.find_first_not_of(kPadding);
  if (first == std::string_view::npos) return "";
  std::string result(text.substr(first, text.find_last_not_of(kPadding) + 1 - first));
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return result;
}

std::string shell_quote(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.' || c == ':';
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace deltaleaf::bench::drive

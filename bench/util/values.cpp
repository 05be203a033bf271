#include "util/values.h"

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>

#include "program/sizes.h"
#include "util/numbers.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

[[noreturn]] void refuse(std::string_view text, const std::string& why) {
  throw std::invalid_argument(quote(text) + " " + why);
}

double parse_with_unit(std::string_view text, std::initializer_list<Unit> units,
                       const std::string& expected) {
  const std::string_view trimmed = trim(text);
  const char* const end = trimmed.data() + trimmed.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(trimmed.data(), end, number);
  if (error == std::errc{} && std::isfinite(number) && !std::signbit(number)) {
    const std::string name = lower(trim({rest, end}));
    for (const Unit& unit : units) {
      if (unit.name == name) return number * unit.scale;
    }
  }
  refuse(text, "is not " + expected);
}

template <class Number, class Format>
Number within(std::string_view text, Number value, Number min, Number max, Format format) {
  if (value >= min && value <= max) return value;
  refuse(text, "is outside " + format(min) + " to " + format(max) +
                   "; the nearest valid value is " + format(value < min ? min : max));
}

std::string format_number(double number) {
  std::ostringstream text;
  text << number;
  return text.str();
}

}  // namespace

std::uint64_t parse_bytes(std::string_view text, std::uint64_t min, std::uint64_t max) {
  const Result<std::uint64_t> bytes = program::parse_size(trim(text));
  if (!bytes) throw std::invalid_argument(printable(bytes.error().message()));
  return within(text, *bytes, min, max, program::format_size);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t min, std::uint64_t max) {
  const std::string expected = "a count, such as 5000, 100k or 1.5M";
  const std::string_view trimmed = trim(text);
  const char* const end = trimmed.data() + trimmed.size();
  std::uint64_t count = 0;
  // Plain digits are read exactly: a seed may need all 64 bits.
  if (const auto [rest, error] = std::from_chars(trimmed.data(), end, count);
      error != std::errc{} || rest != end) {
    const double scaled =
        parse_with_unit(text, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}}, expected);
    if (std::abs(scaled - std::round(scaled)) > 1e-6) refuse(text, "is not " + expected);
    if (scaled >= 0x1p62) refuse(text, "is too large");
    count = whole(std::round(scaled));
  }
  return within(text, count, min, max, [](std::uint64_t n) { return std::to_string(n); });
}

double parse_number(std::string_view text, double min, double max) {
  const double number = parse_with_unit(text, {{"", 1}}, "a number, such as 0.5 or 2");
  return within(text, number, min, max, format_number);
}

bool is_factor(std::string_view text) {
  return text.find_first_of("/%xX") != std::string_view::npos;
}

double parse_factor(std::string_view text) {
  const std::string expected = "a share, such as 1/32, 4% or 2x";
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    return parse_with_unit(text, {{"%", 0.01}, {"x", 1}}, expected);
  }
  const double divisor = parse_with_unit(text.substr(slash + 1), {{"", 1}}, expected);
  if (divisor == 0) refuse(text, "divides by zero");
  return parse_with_unit(text.substr(0, slash), {{"", 1}}, expected) / divisor;
}

double parse_share(std::string_view text) {
  double share = 0;
  if (is_factor(text)) {
    share = parse_factor(text);
  } else {
    share = parse_with_unit(text, {{"", 1}}, "a share, such as 0.2 or 20%");
    if (share > 1) share /= 100;
  }
  return within(text, share, 0.0, 1.0, [](double n) { return format_number(n * 100) + "%"; });
}

double parse_seconds(std::string_view text) {
  constexpr double kYear = 365 * 86400.0;
  const double seconds = parse_with_unit(
      text, {{"", 1}, {"s", 1}, {"sec", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}},
      "a time, such as 10s, 500ms or 2min");
  return within(text, seconds, 0.0, kYear, [](double n) { return format_number(n / 3600) + "h"; });
}

bool parse_switch(std::string_view text) {
  return choose(text, {"off", "on", "false", "true", "no", "yes", "0", "1"}) % 2 == 1;
}

}  // namespace deltaleaf::bench

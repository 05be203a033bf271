#include "program/sizes.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <limits>
#include <optional>

namespace deltaleaf::program {
namespace {

constexpr std::string_view kPrefixes = "kmgtp";

std::optional<std::uint64_t> unit_size(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = kPrefixes.find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!rest.empty() && rest != "b" && rest != "i" && rest != "ib") return std::nullopt;
  return std::uint64_t{1} << (10 * (power + 1));
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

}  // namespace

Result<std::uint64_t> parse_size(std::string_view text) {
  const auto refuse = [text](std::string_view why) {
    return Error(ErrorCode::invalid_argument, "'" + std::string(text) + "' " + std::string(why));
  };
  constexpr std::string_view kNotASize = "is not a size, such as 4096, 4k, 4KiB or 64M";

  const std::string_view trimmed = trim(text);
  const std::string_view number = trimmed.substr(0, trimmed.find_first_not_of("0123456789."));
  std::string unit(trim(trimmed.substr(number.size())));
  for (char& c : unit) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::optional<std::uint64_t> scale = unit_size(unit);
  if (!scale) return refuse(kNotASize);

  const char* const end = number.data() + number.size();
  std::uint64_t whole = 0;
  const auto [point, error] = std::from_chars(number.data(), end, whole);
  if (error == std::errc::invalid_argument) return refuse(kNotASize);
  if (error != std::errc{} || whole > std::numeric_limits<std::uint64_t>::max() / *scale) {
    return refuse("is too large");
  }
  if (point == end) return whole * *scale;

  double fraction = 0;
  if (*scale == 1 || std::from_chars(point, end, fraction).ptr != end) return refuse(kNotASize);
  const auto part = static_cast<std::uint64_t>(fraction * static_cast<double>(*scale));
  if (part > std::numeric_limits<std::uint64_t>::max() - whole * *scale) {
    return refuse("is too large");
  }
  return whole * *scale + part;
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1023.95; amount /= 1024) ++unit;
  const bool exact = bytes % (std::uint64_t{1} << (10 * unit)) == 0;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", exact ? 0 : 1, amount, kUnits.at(unit));
  return text.data();
}

}  // namespace deltaleaf::program

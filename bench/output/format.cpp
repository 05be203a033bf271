#include "output/format.h"

#include <array>
#include <cstdio>

#include "program/sizes.h"
#include "util/numbers.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

std::string scaled(double value, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return three_digits(value) + *unit;
}

}  // namespace

Json field(const Json& job, const std::string& path) {
  const Json::json_pointer pointer(path);
  return job.contains(pointer) ? job.at(pointer) : Json();
}

std::optional<double> number_at(const Json& job, const std::string& path) {
  const Json value = field(job, path);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::string three_digits(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
  return text.data();
}

std::string as_times(double value) { return three_digits(value) + "x"; }
std::string as_count(double value) { return scaled(value, {"", "k", "M", "G"}); }
std::string as_bytes(double value) { return program::format_size(whole(value)); }

std::string as_duration(double nanoseconds) {
  return scaled(nanoseconds, {" ns", " us", " ms", " s"});
}

std::string text_of(const Json& value) {
  return printable(value.is_string() ? value.get<std::string>() : to_text(value));
}

std::string settings_of(const Json& object) {
  std::vector<std::string> settings;
  for (const auto& item : object.items()) {
    settings.push_back(printable(item.key()) + "=" + text_of(item.value()));
  }
  return join(settings, " ");
}

void print_wrapped(std::ostream& out, std::string_view text) {
  constexpr std::size_t kWidth = 94;
  for (const char* indent = "  "; !text.empty(); indent = "      ") {
    const std::size_t cut = text.size() <= kWidth ? text.npos : text.find_last_of(" ,", kWidth);
    const std::string_view line = text.substr(0, cut == text.npos ? cut : cut + 1);
    out << indent << trim(line) << '\n';
    text.remove_prefix(line.size());
  }
}

}  // namespace deltaleaf::bench

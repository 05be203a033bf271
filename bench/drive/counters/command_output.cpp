#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <stdexcept>
#include <vector>

#include "drive/counters/command.h"
#include "util/text.h"

namespace deltaleaf::bench::drive {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

[[noreturn]] void refuse(const std::string& problem) {
  throw std::runtime_error("--counter-command " + problem +
                           ". It must print host bytes and media bytes, as \"123 456\" or as "
                           "\"host=123 media=456\", with \"unit=N\" if they count N bytes each");
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A comma between digits stays in its word: it may group thousands, and must not split a count.
std::vector<std::string> split_words(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kSeparators = " \t\r\n=:;,\"{}[]";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool groups = text[i] == ',' && i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) &&
                        is_digit(text[i + 1]);
    if (groups || kSeparators.find(text[i]) == std::string_view::npos) {
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(text[i])));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::uint64_t parse_count(std::string_view word) {
  const bool hex = word.starts_with("0x");
  const std::string_view digits = word.substr(hex ? 2 : 0);
  const char* const end = digits.data() + digits.size();
  std::uint64_t count = 0;
  const std::from_chars_result parsed = std::from_chars(digits.data(), end, count, hex ? 16 : 10);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    refuse("printed " + quote(word) + ", which is not a plain whole number of up to 64 bits");
  }
  return count;
}

std::string canonical_name(std::string_view word) {
  std::string name(word);
  std::ranges::replace(name, '-', '_');
  for (const std::string_view suffix : {"_written", "_bytes"}) {
    if (name.ends_with(suffix)) name.erase(name.size() - suffix.size());
  }
  if (name == "physical" || name == "nand") return "media";
  if (name != "host" && name != "media" && name != "unit") {
    refuse("printed the unknown name " + quote(word));
  }
  return name;
}

Counts parse_counts(const std::vector<std::string>& words) {
  if (words.empty()) refuse("printed nothing");
  if (std::isalpha(static_cast<unsigned char>(words[0][0])) == 0) {
    const std::uint64_t host = parse_count(words[0]);
    if (words.size() != 2) refuse("printed " + std::to_string(words.size()) + " values, not 2");
    return {{"host", host}, {"media", parse_count(words[1])}};
  }
  Counts counts;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string name = canonical_name(words[i]);
    if (i + 1 == words.size()) refuse("printed no value for " + name);
    if (!counts.emplace(name, parse_count(words[i + 1])).second) refuse("gave " + name + " twice");
  }
  return counts;
}

}  // namespace

Reading parse_counter_output(std::string_view output) {
  Counts counts = parse_counts(split_words(output));
  const std::uint64_t unit = counts.emplace("unit", 1).first->second;
  if (unit == 0) refuse("printed a unit of 0");
  const auto tally = [&](const std::string& name) {
    if (!counts.contains(name)) refuse("printed no " + name + " count");
    if (counts[name] > UINT64_MAX / unit) refuse("printed a " + name + " count past 16 EiB");
    return Tally{counts[name] * unit, unit};
  };
  return {.host = tally("host"), .media = tally("media")};
}

}  // namespace deltaleaf::bench::drive

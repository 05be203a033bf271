#include "util/text.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kMaxQuoted = 80;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSpaces = {
      " ", "\t", "\r", "\n", "\f", "\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string canonical(std::string_view name) {
  std::string result = lower(trim(name));
  std::ranges::replace_if(result, [](char c) { return c == '_' || c == ' '; }, '-');
  return result;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::string_view("([{").find(text[i]) != std::string_view::npos) ++depth;
    if (std::string_view(")]}").find(text[i]) != std::string_view::npos) --depth;
    if (text[i] != ',' || depth > 0) continue;
    items.emplace_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  const std::string_view last = trim(text.substr(start));
  if (!last.empty() || items.empty()) items.emplace_back(last);
  return items;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string result;
  for (const std::string& item : items) {
    if (&item != items.data()) result += separator;
    result += item;
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return result;
}

std::string quote(std::string_view text) {
  return "'" + printable(text.substr(0, kMaxQuoted)) + (text.size() > kMaxQuoted ? "...'" : "'");
}

std::string nearest(std::string_view text, const std::vector<std::string>& choices) {
  const std::string wanted = lower(text.substr(0, kMaxQuoted));
  const auto distance = [&wanted](const std::string& choice) {
    return edit_distance(wanted, choice);
  };
  return choices.empty() ? "" : *std::ranges::min_element(choices, {}, distance);
}

std::string hint(std::string_view text, const std::vector<std::string>& choices) {
  const std::string wanted = lower(text.substr(0, kMaxQuoted));
  const std::string best = nearest(wanted, choices);
  const std::size_t most_slips = wanted.size() < 4 ? 1 : 2;
  return edit_distance(wanted, best) > most_slips ? "" : "; did you mean " + quote(best) + "?";
}

std::size_t choose(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, canonical(text));
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  const std::string guess = hint(text, choices);
  throw std::invalid_argument(quote(text) + " is not valid" + (guess.empty() ? "." : guess) +
                              " The choices are " + join(choices, ", "));
}

}  // namespace deltaleaf::bench

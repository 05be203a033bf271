#include "config/job_file.h"

#include <stdexcept>

#include "config/ycsb_file.h"
#include "util/check.h"
#include "util/text.h"
#include "util/text_file.h"

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  while (text.starts_with("\r\r\n")) text.remove_prefix(1);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

// Within a word or within quotes, as in a path or a command, these marks start no comment.
std::string_view without_comment(std::string_view line) {
  char open_quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool starts_word = i == 0 || std::string_view(" \t]").find(line[i - 1]) != kNone;
    if (open_quote != 0) {
      if (c == open_quote) open_quote = 0;
    } else if ((c == '"' || c == '\'') && line.find(c, i + 1) != kNone) {
      open_quote = c;
    } else if ((c == ';' || c == '#') && starts_word) {
      return trim(line.substr(0, i));
    }
  }
  return line;
}

std::string_view unquoted(std::string_view value) {
  const bool quoted = value.size() >= 2 && (value.front() == '"' || value.front() == '\'') &&
                      value.find(value.front(), 1) == value.size() - 1;
  return quoted ? value.substr(1, value.size() - 2) : value;
}

Setting parse_setting(std::string_view line, const std::string& place) {
  const std::size_t mark = line.find_first_of("=:");
  const std::string key(trim(line.substr(0, mark)));
  const std::string_view value = mark == kNone ? "on" : unquoted(trim(line.substr(mark + 1)));
  return {key, std::string(value), place + ": " + printable(key.substr(0, 80))};
}

// The sections as they stand in the file. The first holds what comes before any heading.
std::vector<Section> parse_sections(std::string_view text, const std::string& file) {
  std::vector<Section> sections = {{"", file, {{}}}};
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = without_comment(trim(take_line(text)));
    if (line.empty()) continue;
    const std::string place = file + ":" + std::to_string(number);
    if (!line.starts_with('[')) {
      sections.back().layers.back().push_back(parse_setting(line, place));
      continue;
    }
    const std::string name(line.ends_with(']') ? trim(line.substr(1, line.size() - 2)) : "");
    if (name.empty()) {
      throw std::invalid_argument(place + ": " + quote(line) +
                                  " is not a heading, such as [orders]");
    }
    sections.push_back({name, place + ": [" + printable(name) + "]", {{}}});
  }
  return sections;
}

std::vector<Section> inherit_globals(std::vector<Section> written, const std::string& file) {
  std::vector<Section> jobs;
  std::vector<Layer> globals;
  const Section* unused_global = nullptr;
  for (Section& section : written) {
    if (section.name.empty() || lower(section.name) == "global") {
      if (section.layers.back().empty()) continue;
      globals.push_back(section.layers.back());
      unused_global = &section;
      continue;
    }
    section.layers.insert(section.layers.begin(), globals.begin(), globals.end());
    jobs.push_back(std::move(section));
    unused_global = nullptr;
  }
  if (jobs.empty() && globals.empty()) throw std::invalid_argument(file + ": it holds no settings");
  if (jobs.empty()) return {{"", file, globals}};
  if (unused_global == nullptr) return jobs;
  throw std::invalid_argument(unused_global->origin +
                              " applies to the sections below it, and there are none; move it up");
}

}  // namespace

std::vector<Section> parse_job_file(std::string_view bytes, const std::filesystem::path& path) {
  const std::string file = printable(path.string());
  const std::string text = to_utf8(bytes);
  if (text.find('\0') != kNone) throw std::invalid_argument(file + ": it is not a text file");
  std::vector<Section> sections = parse_sections(text, file);
  const Layer& first = sections.front().layers.front();
  if (sections.size() == 1 && is_ycsb_workload(first)) {
    return {{path.filename().string(), file, {translate_ycsb_workload(first, file)}}};
  }
  return inherit_globals(std::move(sections), file);
}

std::vector<Section> read_job_file(const std::filesystem::path& path) {
  return parse_job_file(read_text_file(path, "the job file"), path);
}

}  // namespace deltaleaf::bench

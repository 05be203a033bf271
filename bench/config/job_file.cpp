#include "config/job_file.h"

#include <stdexcept>

#include "config/ycsb_file.h"
#include "util/numbers.h"
#include "util/text.h"
#include "util/text_file.h"

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kMaxFileSize = kMiB;
constexpr std::size_t kNone = std::string_view::npos;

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
  for (Lines lines(text, file); lines.next();) {
    const std::string_view line = without_comment(trim(lines.text()));
    if (line.empty()) continue;
    const std::string place = lines.place();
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

// Java's properties, as YCSB reads them: a space may stand for the equals sign, `!` starts a
// comment too, and a backslash continues a line.
Layer parse_properties(std::string_view text, const std::string& file) {
  Layer properties;
  for (Lines lines(text, file); lines.next();) {
    std::string line(without_comment(trim(lines.text())));
    if (line.empty() || line.starts_with('!')) continue;
    const std::string place = lines.place();
    while (line.ends_with('\\') && lines.next())
      line.replace(line.size() - 1, 1, trim(lines.text()));
    const std::size_t name_end = line.find_first_of("=: \t");
    if (name_end != kNone &&
        trim(std::string_view(line).substr(name_end)).find_first_of("=:") != 0) {
      line[name_end] = '=';
    }
    properties.push_back(parse_setting(line, place));
  }
  return properties;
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
  const std::string text = decode_text(std::string(bytes), file);
  std::vector<Section> sections = parse_sections(text, file);
  if (sections.size() == 1) {
    const Layer properties = parse_properties(text, file);
    if (is_ycsb_workload(properties)) {
      return {{path.filename().string(), file, {translate_ycsb_workload(properties, file)}}};
    }
  }
  return inherit_globals(std::move(sections), file);
}

std::vector<Section> read_job_file(const std::filesystem::path& path) {
  return parse_job_file(read_text_file(path, kMaxFileSize), path);
}

}  // namespace deltaleaf::bench

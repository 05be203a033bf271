#include "output/table.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <map>
#include <set>

#include "drive/ratios.h"
#include "program/sizes.h"
#include "util/numbers.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

using Jobs = std::vector<const Json*>;
using Format = std::string (*)(double);

struct Column {
  std::array<std::string, 2> heading;
  /// Empty where the job has no such figure. A column with no figure at all is left out.
  std::function<std::string(const Json& job)> cell;
  bool left = false;
};

std::string three_digits(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
  return text.data();
}

std::string scaled(double value, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return three_digits(value) + *unit;
}

std::string count(double value) { return scaled(value, {"", "k", "M", "G"}); }
std::string duration(double value) { return scaled(value, {" ns", " us", " ms", " s"}); }
std::string bytes(double value) { return program::format_size(whole(value)); }
std::string times(double value) { return three_digits(value) + "x"; }

std::string text_of(const Json& value) {
  return printable(value.is_string() ? value.get<std::string>() : to_text(value));
}

std::string formatted(const Json& job, const std::string& path, Format format) {
  const Json value = job.value(Json::json_pointer(path), Json());
  return value.is_number() ? format(value.get<double>()) : "";
}

Column figure(const char* top, const char* bottom, const std::string& path, Format format) {
  return {{top, bottom}, [=](const Json& job) { return formatted(job, path, format); }};
}

Column by_drive(const char* top, const std::string& name) {
  return {{top, "WA by drive"}, [name](const Json& job) {
            const std::string value = formatted(job, "/drive/" + name, three_digits);
            const std::string error = formatted(job, "/drive/" + name + "_error", three_digits);
            return value.empty() || error.empty() ? value : value + " +-" + error;
          }};
}

std::string speed_range(const Json& job) {
  const std::string slowest = formatted(job, "/spread/ops_per_sec/min", count);
  if (job.at("repeats") == 1 || slowest.empty()) return "";
  return slowest + "-" + formatted(job, "/spread/ops_per_sec/max", count);
}

std::vector<Column> columns_for(const Jobs& jobs, bool with_drive_life) {
  std::vector<Column> columns;
  std::set<std::string> swept;
  for (const Json* job : jobs) {
    for (const auto& item : job->at("sweep").items()) {
      if (!swept.insert(item.key()).second) continue;
      const auto cell = [key = item.key()](const Json& row) {
        return text_of(row.at("sweep").value(key, ""));
      };
      columns.push_back({{"", printable(item.key())}, cell, true});
    }
  }
  const auto scanned = [](double value) { return value > 0 ? count(value) : ""; };
  columns.insert(columns.end(),
                 {{{"", "engine"}, [](const Json& job) { return text_of(job.at("engine")); }, true},
                  figure("physical", "WA", "/wa_physical", three_digits),
                  figure("host", "WA", "/wa_host", three_digits),
                  by_drive("physical", "wa_physical"),
                  by_drive("host", "wa_host"),
                  figure("physical", "space", "/space_amp_physical", times),
                  figure("logical", "space", "/space_amp_logical", times),
                  figure("reads per", "lookup", "/read_amp", three_digits),
                  figure("", "ops/s", "/ops_per_sec", count),
                  {{"over", "the runs"}, speed_range},
                  figure("scanned", "records/s", "/scanned_records_per_sec", scanned),
                  figure("", "p50", "/latency_ns/p50", duration),
                  figure("", "p99", "/latency_ns/p99", duration),
                  figure("", "budget", "/options/memory", bytes),
                  figure("peak", "RSS", "/peak_rss", bytes)});
  if (with_drive_life) {
    columns.insert(columns.end(),
                   {figure("flash", "per day", "/wear/flash_bytes_per_day", bytes),
                    figure("life,", "years", "/wear/life_years", three_digits),
                    figure("on a plain", "drive", "/wear/plain_life_years", three_digits)});
  }
  return columns;
}

void print_grid(std::ostream& out, const Jobs& jobs, const std::vector<Column>& columns) {
  std::vector<std::string> lines(jobs.size() + 2);
  for (const Column& column : columns) {
    std::vector<std::string> cells(column.heading.begin(), column.heading.end());
    for (const Json* job : jobs) cells.push_back(column.cell(*job));
    if (std::all_of(cells.begin() + 2, cells.end(), std::mem_fn(&std::string::empty))) continue;
    std::replace(cells.begin() + 2, cells.end(), std::string(), std::string("-"));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const std::string padding(width - cells[row].size(), ' ');
      lines[row] += "  " + (column.left ? cells[row] + padding : padding + cells[row]);
    }
  }
  for (const std::string& line : lines)
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
}

// The settings that all the jobs share.
std::string headline(const Jobs& jobs) {
  std::vector<std::string> parts;
  const auto add = [&](const char* key, const char* before, const char* after, Format format) {
    const Json& value = jobs.front()->at("options").at(key);
    const auto same = [&](const Json* job) { return job->at("options").at(key) == value; };
    if (!std::ranges::all_of(jobs, same)) return;
    parts.push_back(before + (format == nullptr ? text_of(value) : format(value)) + after);
  };
  add("data_bytes", "", " of data", bytes);
  add("record_size", "", " records", bytes);
  add("threads", "threads ", "", nullptr);
  add("wal", "WAL ", "", nullptr);
  add("device", "device ", "", nullptr);
  return text_of(jobs.front()->at("name")) + ": " + join(parts, ", ");
}

std::string settings_of(const Json& object) {
  std::vector<std::string> settings;
  for (const auto& item : object.items())
    settings.push_back(item.key() + "=" + text_of(item.value()));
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

// Options can differ along a sweep. Those of each engine's first row stand for the rest.
void print_engines(std::ostream& out, const Jobs& jobs) {
  std::set<std::string> seen;
  for (const Json* job : jobs) {
    const std::string engine = text_of(job->at("engine"));
    if (!job->at("error").is_null() || !seen.insert(engine).second) continue;
    std::string text = engine + " " + text_of(job->at("engine_version")) + ": " +
                       settings_of(job->at("engine_options"));
    if (const Json& stats = job->at("engine_stats"); stats.contains("levels")) {
      text += "; levels " + text_of(stats.at("levels")) + ", mean files in L0 " +
              formatted(stats, "/mean_l0_files", three_digits);
    }
    print_wrapped(out, text);
  }
}

// Each remark stands once, with the rows that it concerns unless that is all of them.
void print_remarks(std::ostream& out, const Jobs& jobs) {
  std::map<std::string, std::vector<std::string>> rows_by_remark;
  for (const Json* job : jobs) {
    const std::string row(trim(text_of(job->at("engine")) + " " + settings_of(job->at("sweep"))));
    const Json& error = job->at("error");
    if (!error.is_null()) rows_by_remark["FAILED: " + text_of(error)].push_back(row);
    for (const Json& note : job->at("notes"))
      rows_by_remark["Note: " + text_of(note)].push_back(row);
  }
  for (const auto& [remark, rows] : rows_by_remark) {
    print_wrapped(out,
                  rows.size() == jobs.size() ? remark : remark + " [" + join(rows, "; ") + "]");
  }
}

}  // namespace

void print_tables(std::ostream& out, const Json& jobs, bool with_drive_life) {
  std::vector<Jobs> sections;
  bool emulated = false;
  for (const Json& job : jobs) {
    const auto same = [&job](const Jobs& other) { return other[0]->at("name") == job.at("name"); };
    const auto found = std::ranges::find_if(sections, same);
    (found == sections.end() ? sections.emplace_back() : *found).push_back(&job);
    emulated = emulated || job.at("options").at("device") == "emu";
  }
  for (const Jobs& section : sections) {
    out << headline(section) << "\n\n";
    print_grid(out, section, columns_for(section, with_drive_life));
    out << '\n';
    print_engines(out, section);
    print_remarks(out, section);
    for (const std::string& line : drive::wear_ratios(section)) print_wrapped(out, line);
    out << '\n';
  }
  out << "WA is bytes written per byte of keys and values, and space is a mean per live byte.\n"
         "Physical figures, and so deltaleaf's gain, need a drive that compresses each block.\n"
         "On any other drive the wear is the host WA.\n";
  if (emulated) {
    out << "Device emu is an emulated drive, whose compressing slows every engine. For speed and\n"
           "memory, run with --device DIR.\n";
  }
}

}  // namespace deltaleaf::bench

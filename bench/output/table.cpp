#include "output/table.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "drive/ratios.h"
#include "output/contests.h"
#include "output/format.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

using Format = std::string (*)(double);

struct Column {
  std::array<std::string, 2> heading;
  /// Empty where the job has no such figure. A column with no figure at all is left out.
  std::function<std::string(const Json& job)> cell;
  bool left = false;
};

std::string formatted(const Json& job, const std::string& path, Format format) {
  const std::optional<double> value = number_at(job, path);
  return value ? format(*value) : "";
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
  const std::string slowest = formatted(job, "/spread/ops_per_sec/min", as_count);
  if (job.at("repeats") == 1 || slowest.empty()) return "";
  return slowest + "-" + formatted(job, "/spread/ops_per_sec/max", as_count);
}

std::string flash_wear(const Json& job) {
  return field(job, "/fits") == false ? "no room" : formatted(job, "/wa_flash", three_digits);
}

// Only for the jobs that are about it, since the table is wide enough.
Column file_size(const char* when, const std::string& path) {
  return {{"size", when}, [path](const Json& job) {
            const bool wanted =
                job.at("workload") == "index" || job.at("options").contains("shrink");
            return wanted ? formatted(job, path, as_bytes) : "";
          }};
}

std::string memory_used(const Json& job) {
  const std::string used = formatted(job, "/engine_peak_memory", as_bytes);
  return used.empty() ? used : used + (field(job, "/over_budget") == true ? " !" : "  ");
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
  const auto scanned = [](double value) { return value > 0 ? as_count(value) : ""; };
  columns.insert(columns.end(),
                 {{{"", "engine"}, [](const Json& job) { return text_of(job.at("engine")); }, true},
                  {{"flash", "WA"}, flash_wear},
                  figure("physical", "WA", "/wa_physical", three_digits),
                  figure("host", "WA", "/wa_host", three_digits),
                  by_drive("physical", "wa_physical"),
                  by_drive("host", "wa_host"),
                  figure("", "erases", "/flash_erases", as_count),
                  figure("physical", "space", "/space_amp_physical", as_times),
                  figure("logical", "space", "/space_amp_logical", as_times),
                  file_size("open", "/space_logical"),
                  file_size("closed", "/space_logical_closed"),
                  file_size("shrunk", "/space_logical_shrunk"),
                  figure("reads per", "lookup", "/read_amp", three_digits),
                  figure("", "ops/s", "/ops_per_sec", as_count),
                  {{"over", "the runs"}, speed_range},
                  figure("scanned", "records/s", "/scanned_records_per_sec", scanned),
                  figure("", "p50", "/latency_ns/p50", as_duration),
                  figure("", "p99", "/latency_ns/p99", as_duration),
                  figure("", "budget", "/options/memory", as_bytes),
                  {{"memory  ", "used  "}, memory_used},
                  figure("peak", "RSS", "/peak_rss", as_bytes)});
  if (with_drive_life) {
    columns.insert(columns.end(),
                   {figure("flash", "per day", "/wear/flash_bytes_per_day", as_bytes),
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
    const std::string path = std::string("/options/") + key;
    const Json value = field(*jobs.front(), path);
    const auto same = [&](const Json* job) { return field(*job, path) == value; };
    if (value.is_null() || !std::ranges::all_of(jobs, same)) return;
    parts.push_back(before + (format == nullptr ? text_of(value) : format(value)) + after);
  };
  add("data_bytes", "", " of data", as_bytes);
  add("record_size", "", " records", as_bytes);
  add("threads", "threads ", "", nullptr);
  add("wal", "WAL ", "", nullptr);
  add("device", "device ", "", nullptr);
  add("flash_size", "", " of flash", as_bytes);
  return text_of(jobs.front()->at("name")) + ": " + join(parts, ", ");
}

std::string row_name(const Json& job) {
  return std::string(trim(text_of(job.at("engine")) + " " + settings_of(job.at("sweep"))));
}

Json changes_from(const Json& base, const Json& options) {
  Json changes = Json::object();
  for (const auto& item : options.items()) {
    if (base.value(item.key(), Json()) != item.value()) changes[item.key()] = item.value();
  }
  for (const auto& item : base.items()) {
    if (!options.contains(item.key())) changes[item.key()] = "(default)";
  }
  return changes;
}

// A library's first row gives its options in full, and its other rows what they change.
void print_engines(std::ostream& out, const Jobs& jobs) {
  std::map<std::string, const Json*> first_of_library;
  std::set<std::string> printed;
  for (const Json* job : jobs) {
    const std::string engine = text_of(job->at("engine"));
    const Json& options = job->at("engine_options");
    if (!job->at("error").is_null() || !printed.insert(engine + to_text(options)).second) continue;
    const Json* first =
        first_of_library.emplace(engine.substr(0, engine.find('-')), job).first->second;
    std::string text =
        engine + " " + text_of(job->at("engine_version")) + ": " + settings_of(options);
    if (first != job) {
      const Json changes = changes_from(first->at("engine_options"), options);
      text = row_name(*job) + ": as " + row_name(*first) +
             (changes.empty() ? "" : ", but " + settings_of(changes));
    }
    if (const Json& stats = job->at("engine_stats"); stats.contains("levels")) {
      text += "; levels " + text_of(stats.at("levels")) + ", mean files in L0 " +
              formatted(stats, "/mean_l0_files", three_digits);
    }
    print_wrapped(out, text);
  }
}

void print_verdicts(std::ostream& out, const Json& verdicts, const Json& section) {
  Json last_sweep;
  for (const Json& verdict : verdicts) {
    if (verdict.at("name") != section) continue;
    const Json& sweep = verdict.at("sweep");
    if (sweep != std::exchange(last_sweep, sweep) && !sweep.empty()) {
      out << "  " << settings_of(sweep) << '\n';
    }
    print_wrapped(out, text_of(verdict.at("text")));
    if (verdict.at("drive") == "ordinary") out << '\n';
  }
}

// Each remark stands once, with the rows that it concerns unless that is all of them.
void print_remarks(std::ostream& out, const Jobs& jobs) {
  std::map<std::string, std::vector<std::string>> rows_by_remark;
  for (const Json* job : jobs) {
    const std::string row = row_name(*job);
    const Json& error = job->at("error");
    const char* const kind = field(*job, "/fits") == false ? "No room: " : "FAILED: ";
    if (!error.is_null()) rows_by_remark[kind + text_of(error)].push_back(row);
    for (const Json& note : job->at("notes"))
      rows_by_remark["Note: " + text_of(note)].push_back(row);
  }
  for (const auto& [remark, rows] : rows_by_remark) {
    print_wrapped(out,
                  rows.size() == jobs.size() ? remark : remark + " [" + join(rows, "; ") + "]");
  }
}

// The rows that compete stand together, and among them those of one engine.
Jobs in_reading_order(const Json& jobs) {
  Jobs rows;
  for (const Contest& contest : find_contests(jobs)) {
    std::map<std::string, std::size_t> rank;
    const auto rank_of = [&rank](const Json* job) {
      return rank.emplace(job->at("engine"), rank.size()).first->second;
    };
    Jobs rivals;
    for (const Entrant& entrant : contest.entrants) rank_of(rivals.emplace_back(entrant.job));
    std::ranges::stable_sort(rivals, {}, rank_of);
    rows.insert(rows.end(), rivals.begin(), rivals.end());
  }
  return rows;
}

}  // namespace

void print_tables(std::ostream& out, const Json& document, bool with_drive_life) {
  std::vector<Jobs> sections;
  bool with_flash = false;
  bool over_budget = false;
  bool emulated = false;
  for (const Json* row : in_reading_order(document.at("jobs"))) {
    const Json& job = *row;
    const auto same = [&job](const Jobs& other) { return other[0]->at("name") == job.at("name"); };
    const auto found = std::ranges::find_if(sections, same);
    (found == sections.end() ? sections.emplace_back() : *found).push_back(&job);
    emulated = emulated || job.at("options").at("device") == "emu";
    with_flash = with_flash || job.at("options").contains("flash_size");
    over_budget = over_budget || field(job, "/over_budget") == true;
  }
  for (const Jobs& section : sections) {
    out << headline(section) << "\n\n";
    print_verdicts(out, document.at("verdicts"), section.front()->at("name"));
    print_grid(out, section, columns_for(section, with_drive_life));
    out << '\n';
    print_engines(out, section);
    print_remarks(out, section);
    for (const std::string& line : drive::wear_ratios(section)) print_wrapped(out, line);
    out << '\n';
  }
  out << "WA is bytes written per byte of keys and values, and space is a mean per live byte.\n"
         "Physical figures, and so the default layout's gain, need a drive that compresses each\n"
         "block. On any other drive the wear is the host WA, and deltaleaf-zstd is made for it.\n";
  if (over_budget) out << "A ! marks an engine that passed its budget of memory.\n";
  if (with_flash) out << "Flash WA is the physical WA with the drive's garbage collection.\n";
  if (emulated && !with_flash) out << "Garbage collection is left out: --flash-size adds it.\n";
  if (emulated) {
    out << "Device emu is an emulated drive, whose compressing slows every engine. For speed and\n"
           "memory, run with --device DIR.\n";
  }
}

}  // namespace deltaleaf::bench

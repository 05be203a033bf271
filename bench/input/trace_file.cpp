#include "input/trace_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "deltaleaf/options.h"
#include "input/csv_rows.h"
#include "input/trace_columns.h"
#include "util/check.h"
#include "util/numbers.h"
#include "util/text.h"
#include "workload/random.h"

namespace deltaleaf::bench {
namespace {

constexpr std::uint64_t kMaxTraceBytes = 2 * kGiB;
constexpr std::uint64_t kMaxSteps = 100'000'000;
/// No engine of the bench is meant for longer keys.
constexpr std::uint64_t kMaxTraceKey = 64 * kKiB;

Trace::Step step_named(const std::string& cell) {
  using enum OpKind;
  static const std::vector<std::pair<Trace::Step, std::vector<std::string>>> kNames = {
      {{.kind = read}, {"get", "gets", "read"}},
      {{.kind = update}, {"set", "put", "add", "replace", "cas", "insert", "update", "write"}},
      {{.kind = remove}, {"delete", "del", "remove"}},
      {{.kind = scan}, {"scan", "seek"}},
      {{.kind = read_modify_write}, {"incr", "decr", "read-modify-write"}},
      {{.kind = read_modify_write, .appends = true}, {"append", "prepend"}}};
  const std::string name = canonical(cell);
  for (const auto& [step, names] : kNames) {
    if (std::ranges::find(names, name) != names.end()) return step;
  }
  std::vector<std::string> all;
  for (const auto& [step, names] : kNames) all.insert(all.end(), names.begin(), names.end());
  throw std::invalid_argument(quote(cell) + " is not an operation" + hint(name, all) +
                              " (there are " + join(all, ", ") + ")");
}

class TraceBuilder {
 public:
  TraceBuilder(const TraceColumns& columns, Trace& trace) : columns_(columns), trace_(trace) {}

  void add(const std::vector<std::string>& row, std::uint64_t line) {
    take_row(row);
    Trace::Step step = step_named(cell(columns_.operation));
    step.record = record_of(line);
    if (step.kind == OpKind::scan) {
      const auto column = columns_.scan_length ? columns_.scan_length : columns_.value_size;
      step.amount = std::max(1U, count(column, "scan length", Trace::kUnsized - 1));
      if (is_new_) trace_.records[step.record].loaded = true;
    } else {
      take_value(step);
    }
    trace_.has_ttls = trace_.has_ttls || cell(columns_.ttl).find_first_of("123456789") != kNone;
    const std::uint32_t repeats = count(columns_.repeats, "op_count", kMaxSteps);
    const std::uint64_t copies = repeats == Trace::kUnsized ? 1 : repeats;
    if (trace_.steps.size() + copies > kMaxSteps) {
      throw std::invalid_argument("a trace may hold up to 100 million operations");
    }
    trace_.steps.insert(trace_.steps.end(), copies, step);
  }

 private:
  static constexpr std::size_t kNone = std::string::npos;

  void take_row(const std::vector<std::string>& row) {
    row_ = row;
    while (row_.size() > columns_.width && row_.back().empty()) row_.pop_back();
    if (columns_.twitter && row_.size() > columns_.width) {
      const auto first = row_.begin() + 1;
      const auto end = row_.end() - static_cast<std::ptrdiff_t>(columns_.width - 2);
      *first = join({first, end}, ",");
      row_.erase(first + 1, end);
    }
    // Only cells that may be empty can be left off the end.
    const std::size_t least = columns_.twitter
                                  ? columns_.width
                                  : std::max(columns_.operation, columns_.key).value_or(0) + 1;
    if (row_.size() >= least && row_.size() <= columns_.width) return;
    throw std::invalid_argument(quote(join(row, ",")) + " has " + std::to_string(row.size()) +
                                " cells, and the trace has " + std::to_string(columns_.width) +
                                " columns");
  }

  [[nodiscard]] const std::string& cell(TraceColumns::Column column) const {
    static const std::string kEmpty;
    return column && *column < row_.size() ? row_[*column] : kEmpty;
  }

  // Trace::kUnsized if the cell is empty.
  [[nodiscard]] std::uint32_t count(TraceColumns::Column column, const char* name,
                                    std::uint64_t max) const {
    std::string_view text = trim(cell(column));
    if (text.empty()) return Trace::kUnsized;
    // Data frames write 120.0, and spreadsheets 1.20E+02. But 1.000 may be a thousand.
    if (text.ends_with(".0")) text.remove_suffix(2);
    const bool plain = text.find('.') == kNone || text.find_first_of("eE") != kNone;
    double number = -1;
    const bool parsed = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
    if (plain && parsed && number >= 0 && number <= real(max) && number == std::floor(number)) {
      return static_cast<std::uint32_t>(number);
    }
    throw std::invalid_argument(std::string("the ") + name + " " + quote(cell(column)) +
                                " is not a whole number from 0 to " + std::to_string(max));
  }

  std::uint32_t record_of(std::uint64_t line) {
    const std::string& name = cell(columns_.key);
    if (name.empty()) throw std::invalid_argument("the key is empty");
    const std::uint32_t size = count(columns_.key_size, "key size", kMaxTraceKey);
    const auto [entry, added] =
        records_.try_emplace(name, static_cast<std::uint32_t>(records_.size()));
    is_new_ = added;
    if (!added) return entry->second;
    // An anonymised key may be shorter than the real one. Text has no zeros, so keys stay distinct.
    std::string key = name;
    if (size != Trace::kUnsized && size > key.size()) key.resize(size);
    trace_.keys.add(key);
    trace_.records.emplace_back();
    if (key.size() > trace_.longest_key) {
      trace_.longest_key = key.size();
      trace_.line_of_longest_key = line;
    }
    return entry->second;
  }

  void take_value(Trace::Step& step) {
    const std::string& value = cell(columns_.value);
    std::uint32_t size = count(columns_.value_size, "value size", kMaxValueSize);
    const bool missed = columns_.twitter && step.kind == OpKind::read && size == 0;
    if (size == 0 && step.kind != OpKind::update) size = Trace::kUnsized;
    step.amount = size;
    const bool writes = step.kind == OpKind::update || step.appends;
    if (columns_.value && writes && (!value.empty() || size == Trace::kUnsized)) {
      size = static_cast<std::uint32_t>(std::min(value.size(), kMaxValueSize));
      step.amount = static_cast<std::uint32_t>(trace_.values.size());
      step.has_value = true;
      trace_.values.add(value);
    }
    Trace::Record& record = trace_.records[step.record];
    if (record.size == Trace::kUnsized) record.size = size;
    if (is_new_) record.loaded = step.kind != OpKind::update && !missed;
  }

  TraceColumns columns_;
  Trace& trace_;
  std::unordered_map<std::string, std::uint32_t> records_;
  std::vector<std::string> row_;
  /// Whether the row is the first with its key.
  bool is_new_ = false;
};

std::uint64_t digest_of(const Trace& trace) {
  std::uint64_t digest = 0;
  const auto add = [&digest](std::uint64_t number) { digest = scramble(digest + number + 1); };
  for (const Trace::Step& step : trace.steps) {
    add(std::uint64_t{step.record} << 32 | step.amount);
    add(static_cast<std::uint64_t>(step.kind) * 2 + (step.appends ? 1 : 0));
  }
  for (const Trace::Record& record : trace.records) add(record.loaded ? record.size : UINT64_MAX);
  for (const Strings* texts : {&trace.keys, &trace.values}) {
    for (std::size_t i = 0; i < texts->size(); ++i) add(std::hash<std::string_view>{}((*texts)[i]));
  }
  return digest;
}

}  // namespace

Trace read_trace(const std::filesystem::path& path) {
  const std::string text = read_text_file(path, kMaxTraceBytes, "; take its start with 'head -n'");
  Trace trace;
  trace.file = printable(path.string());
  CsvRows rows(text, trace.file);
  if (rows.next()) {
    const TraceColumns columns =
        with_context(rows.place(), [&] { return find_trace_columns(rows.cells()); });
    TraceBuilder builder(columns, trace);
    for (bool more = !columns.has_header || rows.next(); more; more = rows.next()) {
      try {
        builder.add(rows.cells(), rows.line());
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(rows.place() + ": " + error.what());
      }
    }
  }
  if (trace.steps.empty()) throw std::invalid_argument(trace.file + ": it holds no operations");
  trace.digest = digest_of(trace);
  return trace;
}

}  // namespace deltaleaf::bench

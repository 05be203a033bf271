#include "input/sample_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "input/dump_values.h"
#include "util/numbers.h"
#include "util/text.h"
#include "util/text_file.h"
#include "workload/random.h"

namespace deltaleaf::bench {
namespace {

constexpr std::uint64_t kMaxSampleBytes = kGiB;

bool is_blank(std::string_view line) { return trim(line).empty(); }

// A few stray blank lines must not turn a long list into a few huge records. So the more lines
// there are to a record, the more records there must be.
bool has_blank_line_records(std::string_view text) {
  std::uint64_t records = 0;
  std::uint64_t filled = 0;
  bool after_blank = true;
  for (Lines lines(text, ""); lines.next();) {
    const bool blank = is_blank(lines.text());
    filled += blank ? 0 : 1;
    records += after_blank && !blank ? 1 : 0;
    after_blank = blank;
  }
  return records > 1 && filled / records <= std::min<std::uint64_t>(15 * records, 1000);
}

std::string format_of_text(std::string_view text, const std::filesystem::path& path) {
  Lines lines(text, "");
  while (lines.next() && is_blank(lines.text())) {
  }
  const std::string_view first = trim(lines.text());
  const std::string ending = lower(path.extension().string());
  // A log's lines often start with a bracket too.
  const bool json =
      first.starts_with('{') || ending == ".jsonl" || ending == ".ndjson" || ending == ".json";
  return json ? "jsonl" : has_blank_line_records(text) ? "records" : "lines";
}

Strings read_lines(Lines lines, bool json) {
  Strings values;
  while (lines.next()) {
    if (is_blank(lines.text())) continue;
    const std::string_view value = json ? trim(lines.text()) : lines.text();
    if (json && !nlohmann::json::accept(value.begin(), value.end())) {
      throw std::invalid_argument(
          lines.place() + ": " + quote(value) + " is not one whole JSON value in UTF-8. 'jq -c' " +
          "puts each on a line; for other text, give --values-format lines or records");
    }
    values.add(value);
  }
  return values;
}

Strings read_records(Lines lines) {
  Strings values;
  std::string record;
  for (bool more = true; more;) {
    more = lines.next();
    if (more && !is_blank(lines.text())) {
      record.append(record.empty() ? "" : "\n").append(lines.text());
    } else if (!record.empty()) {
      values.add(record);
      record.clear();
    }
  }
  return values;
}

void read_values(const std::filesystem::path& path, ValueSample& sample) {
  // A dump may be far larger than memory, so only its start is read to tell what it is.
  const bool rereadable = std::filesystem::is_regular_file(path);
  if (sample.format == "auto" && rereadable && starts_dump(read_file_start(path, kMiB))) {
    sample.format = "dump";
  }
  if (sample.format == "dump") {
    sample.values = read_dump_values(path, kMaxSampleBytes);
    return;
  }
  const std::string text =
      read_text_file(path, kMaxSampleBytes, "; a part of it, as from 'head' or 'shuf', will do");
  if (sample.format == "auto" && starts_dump(text)) {
    throw std::invalid_argument(sample.file + ":1: this is a dump in a pipe or in UTF-16; save " +
                                "it to a file as UTF-8, or pipe it with --values-format dump");
  }
  if (sample.format == "auto") sample.format = format_of_text(text, path);
  const Lines lines(text, sample.file);
  sample.values = sample.format == "records" ? read_records(lines)
                                             : read_lines(lines, sample.format == "jsonl");
  if (sample.format == "jsonl" && sample.values.size() == 1 && sample.values[0].starts_with('[')) {
    throw std::invalid_argument(sample.file + ":1: this is one JSON array; \"jq -c '.[]'\" " +
                                "puts each of its items on a line");
  }
}

}  // namespace

std::vector<std::string> sample_formats() { return {"auto", "lines", "jsonl", "records", "dump"}; }

ValueSample read_sample(const std::filesystem::path& path, const std::string& format) {
  ValueSample sample{.file = printable(path.string()), .format = format, .values = {}};
  read_values(path, sample);
  if (sample.values.bytes() == 0) throw std::invalid_argument(sample.file + ": it holds no values");
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    sample.digest = scramble(sample.digest + std::hash<std::string_view>{}(sample.values[i]));
  }
  return sample;
}

}  // namespace deltaleaf::bench

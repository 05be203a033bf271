#include "cli/formats/dump_reader.h"

#include <array>
#include <utility>

#include "cli/failure.h"
#include "deltaleaf/options.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

constexpr std::string_view kUtf16Advice = "this is UTF-16; load it with --encoding UTF-16";
constexpr std::string_view kWorkbookAdvice =
    "this is a workbook or an archive; save the sheet as CSV, or unpack it";

constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kOtherEncodings = {{
    {{"\xFF\xFE\0\0", 4}, "this is UTF-32; load it with --encoding UTF-32"},
    {"\xFF\xFE", kUtf16Advice},
    {"\xFE\xFF", kUtf16Advice},
    {"\x1F\x8B", "this is compressed; pipe it through zcat"},
    {"\x28\xB5\x2F\xFD", "this is compressed; pipe it through zstdcat"},
    {"\xFD\x37zXZ", "this is compressed; pipe it through xzcat"},
    {"PK\x03\x04", kWorkbookAdvice},
    {"\xD0\xCF\x11\xE0", kWorkbookAdvice},
}};

bool starts_lmdb_dump(std::string_view line) {
  return line.starts_with("VERSION=") || line.starts_with("format=");
}

}  // namespace

void read_dump(LineReader& lines, RecordSink& sink) {
  if (!lines.next_nonblank()) throw Failure("the input is empty, so it is not a dump");
  read_dump_from_here(lines, sink);
}

void read_dump_from_here(LineReader& lines, RecordSink& sink) {
  refuse_other_encodings(lines);
  const std::string_view first = lines.text();
  if (first.find('\r') != first.npos && !lines.terminated()) {
    lines.fail("this is not text whose lines end in LF or CRLF");
  }
  if (first.starts_with(kWiredTigerBanner)) {
    read_wiredtiger_dump(lines, sink);
  } else if (first.starts_with(kRocksDbCount) || first.find(kRocksDbArrow) != first.npos) {
    read_rocksdb_dump(lines, sink);
  } else if (starts_lmdb_dump(first)) {
    read_lmdb_dump(lines, sink);
  } else if (first.starts_with('{')) {
    lines.fail(
        "this looks like JSON; load JSON Lines with --format jsonl, or run 'wt dump' "
        "without -j");
  } else if (first.starts_with("0x")) {
    lines.fail(
        "this looks like 'ldb scan', which has no end mark to prove it whole. Give "
        "'deltaleaf load' RocksDB's folder, and it runs ldb itself");
  } else {
    lines.fail(
        excerpt(first) +
        " does not start the output of 'deltaleaf dump', 'mdb_dump', 'db_dump', 'wt dump' "
        "or 'ldb dump --hex'. 'deltaleaf load' takes a table with --format csv, tsv or jsonl");
  }
}

bool is_first_line_of_dump(std::string_view line) {
  return line.starts_with(kWiredTigerBanner) || starts_lmdb_dump(line) ||
         line.starts_with(kRocksDbCount) ||
         (lower_case(line.substr(0, 2)) == "0x" && line.find(kRocksDbArrow) != line.npos);
}

void refuse_other_encodings(const LineReader& lines) {
  const std::string_view first = lines.text();
  for (const auto& [start, advice] : kOtherEncodings) {
    if (first.starts_with(start)) lines.fail(advice);
  }
  if (first.substr(0, 2).find('\0') != first.npos) {
    lines.fail(
        "this is not UTF-8 text. If it is UTF-16, load it with --encoding UTF-16LE or "
        "UTF-16BE");
  }
}

void check_key_size(const LineReader& lines, const RecordSink& sink, std::string_view key) {
  if (key.size() <= sink.max_key_size()) return;
  lines.fail("the key is longer than the limit of " + std::to_string(sink.max_key_size()) +
             " bytes");
}

void check_value_size(const LineReader& lines, std::string_view value) {
  if (value.size() <= kMaxValueSize) return;
  lines.fail("the value is longer than the limit of " + program::format_size(kMaxValueSize));
}

}  // namespace deltaleaf::cli

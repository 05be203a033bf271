#include "cli/formats/dump_reader.h"

#include <array>
#include <utility>

#include "cli/failure.h"
#include "deltaleaf/options.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kNearMisses = {{
    {"\xFF\xFE", "this is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {"\xFE\xFF", "this is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {"\x1F\x8B", "this is compressed; pipe it through zcat"},
    {"\x28\xB5\x2F\xFD", "this is compressed; pipe it through zstdcat"},
    {"\xFD\x37zXZ", "this is compressed; pipe it through xzcat"},
    {"{", "this looks like JSON; run 'wt dump' without -j"},
    {"0x", "this looks like 'ldb scan'; run 'ldb dump --hex', whose last line proves it whole"},
}};

}  // namespace

void read_dump(LineReader& lines, RecordSink& sink) {
  if (!lines.next_nonblank()) throw Failure("the input is empty, so it is not a dump");
  const std::string_view first = lines.text();
  if (first.find('\r') != first.npos && !lines.terminated()) {
    lines.fail("this is not text whose lines end in LF or CRLF");
  }
  if (first.starts_with(kWiredTigerBanner)) {
    read_wiredtiger_dump(lines, sink);
  } else if (first.starts_with(kRocksDbCount) || first.find(kRocksDbArrow) != first.npos) {
    read_rocksdb_dump(lines, sink);
  } else if (first.starts_with("VERSION=") || first.starts_with("format=")) {
    read_lmdb_dump(lines, sink);
  } else {
    for (const auto& [start, advice] : kNearMisses) {
      if (first.starts_with(start)) lines.fail(advice);
    }
    lines.fail(excerpt(first) +
               " does not start the output of 'deltaleaf dump', 'mdb_dump', 'wt dump' or "
               "'ldb dump --hex'");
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

// Reads the output of `ldb dump --hex`: lines of "0x61 ==> 0x31", then "Keys in range: N".
// `ldb scan --hex` has no such last line, and in some releases a colon for the arrow.
#include "cli/formats/dump_reader.h"
#include "deltaleaf/options.h"

namespace deltaleaf::cli {
namespace {

constexpr std::string_view kHexMark = "0x";

bool has_hex_mark(std::string_view text) {
  return text.starts_with(kHexMark) || text.starts_with("0X");
}

void read_record(LineReader& lines, const RecordSink& sink, std::string_view separator,
                 std::string& key, std::string& value) {
  const std::string_view line = lines.text();
  const std::size_t arrow = line.find(separator);
  if (arrow == std::string_view::npos) {
    // A key that fills the buffer hides the separator.
    if (line.size() > 2 * kMaxLongKeySize) check_key_size(lines, sink, line);
    lines.fail("expected '0xKEY ==> 0xVALUE' or 'Keys in range: N', not " + excerpt(line));
  }
  const std::size_t value_column = arrow + separator.size();
  if (!has_hex_mark(line) || !has_hex_mark(line.substr(value_column))) {
    lines.fail(
        "this is 'ldb dump' without --hex, which cuts values at a zero byte and escapes nothing. "
        "Dump again with --hex");
  }
  lines.decode_part(line.substr(0, arrow).substr(kHexMark.size()), Encoding::hex, key);
  check_key_size(lines, sink, key);
  lines.decode_rest(value_column + kHexMark.size(), Encoding::hex, kMaxValueSize, value);
  check_value_size(lines, value);
}

}  // namespace

void read_rocksdb_dump(LineReader& lines, RecordSink& sink) {
  sink.begin_tree(std::nullopt);
  std::string key;
  std::string value;
  std::uint64_t records = 0;
  for (; !lines.text().starts_with(kRocksDbCount); lines.require_next("'Keys in range: N'")) {
    if (lines.trimmed().empty()) continue;
    read_record(lines, sink, kRocksDbArrow, key, value);
    sink.put(key, value);
    ++records;
  }
  if (trim(lines.text().substr(kRocksDbCount.size())) != std::to_string(records)) {
    lines.fail("the dump says " + excerpt(lines.trimmed()) + ", but holds " +
               std::to_string(records));
  }
  if (lines.next_nonblank()) {
    lines.fail("text follows 'Keys in range'. Load each column family by itself, with --tree");
  }
}

void read_rocksdb_scan(LineReader& lines, RecordSink& sink) {
  constexpr std::string_view kColon = " : ";
  std::string key;
  std::string value;
  while (lines.next()) {
    const bool has_colon = lines.text().find(kColon) != std::string_view::npos;
    read_record(lines, sink, has_colon ? kColon : kRocksDbArrow, key, value);
    sink.put(key, value);
  }
}

}  // namespace deltaleaf::cli

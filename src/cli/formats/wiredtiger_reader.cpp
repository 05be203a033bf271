// Reads the output of `wt dump`: a banner, the format, "Header", URIs and their configurations,
// "Data", then keys and values in turn.
#include "cli/formats/dump_reader.h"
#include "deltaleaf/options.h"

namespace deltaleaf::cli {
namespace {

struct Table {
  Encoding encoding = Encoding::print;
  /// Format S ends each item with a zero byte that is not data.
  bool string_keys = false;
  bool string_values = false;
};

/// The value of a top-level setting in "a=1,b=(c=2,d=3),e="f,g"".
std::string_view setting(std::string_view config, std::string_view name) {
  int depth = 0;
  bool in_quotes = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= config.size(); ++i) {
    const char c = i < config.size() ? config[i] : ',';
    if (in_quotes && c == '\\') ++i;
    if (c == '"') in_quotes = !in_quotes;
    if (in_quotes) continue;
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    if (c != ',' || depth != 0) continue;
    const std::string_view item = config.substr(start, i - start);
    start = i + 1;
    if (!item.starts_with(std::string(name) + "=")) continue;
    const std::string_view value = item.substr(name.size() + 1);
    return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

bool has_string_format(const LineReader& lines, const std::string& name) {
  const std::string_view format = setting(lines.trimmed(), name);
  if (format != "S" && format != "u") {
    lines.fail("cannot load " + name + "=" + readable(format) + ": only formats u and S hold " +
               "plain bytes, and the others are packed in WiredTiger's own way");
  }
  return format == "S";
}

Table read_header(LineReader& lines) {
  Table table;
  lines.require_next("'Format='");
  if (lines.trimmed() == "Format=hex") {
    table.encoding = Encoding::hex;
  } else if (lines.trimmed() != "Format=print") {
    lines.fail("expected Format=print or Format=hex, not " + excerpt(lines.text()));
  }
  lines.require_next("'Header'");
  if (lines.trimmed() != "Header") lines.fail("expected 'Header', not " + excerpt(lines.text()));
  lines.require_next("the table's URI");
  lines.require_next("the table's configuration");
  table.string_keys = has_string_format(lines, "key_format");
  table.string_values = has_string_format(lines, "value_format");
  const std::string_view collator = setting(lines.trimmed(), "collator");
  if (!collator.empty() && collator != "none") {
    lines.fail("cannot load collator=" + readable(collator) +
               ": keys sort bytewise here, so their order would change");
  }
  // Column groups and indexes follow. The records hold all of their data.
  while (lines.trimmed() != "Data") lines.require_next("'Data'");
  return table;
}

void read_item(LineReader& lines, Encoding encoding, bool is_string, std::size_t limit,
               std::string& item) {
  lines.decode_rest(0, encoding, limit + 1, item);
  if (item.size() > limit + 1) return;
  if (is_string) {
    item.erase(item.find_last_not_of(" \t") + 1);
    if (!item.ends_with('\0')) lines.fail("an item of format S must end in a zero byte");
    item.pop_back();
  } else if (!lines.terminated()) {
    lines.fail("the last line has no line ending, so the dump may be cut short. Add one if not");
  }
}

}  // namespace

void read_wiredtiger_dump(LineReader& lines, RecordSink& sink) {
  const Table table = read_header(lines);
  sink.begin_tree(std::nullopt);
  std::string key;
  std::string value;
  // WiredTiger has no empty keys, so an empty line in a key's place ends the records.
  const bool spaces_may_be_a_key = table.encoding == Encoding::print && !table.string_keys;
  while (lines.next() && !(spaces_may_be_a_key ? lines.text() : lines.trimmed()).empty()) {
    if (lines.text().starts_with(kWiredTigerBanner)) {
      lines.fail("a second dump starts here. Load each table by itself, with --tree");
    }
    read_item(lines, table.encoding, table.string_keys, kMaxLongKeySize, key);
    check_key_size(lines, sink, key);
    lines.require_next("the last key's value");
    read_item(lines, table.encoding, table.string_values, kMaxValueSize, value);
    check_value_size(lines, value);
    sink.put(key, value);
  }
  if (lines.next_nonblank()) lines.fail("text follows an empty line that stands in a key's place");
}

}  // namespace deltaleaf::cli

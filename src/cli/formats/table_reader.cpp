#include "cli/formats/table_reader.h"

#include "cli/failure.h"
#include "cli/formats/cell_marks.h"

namespace deltaleaf::cli {

void read_table(LineReader& lines, TableFormat format, Cells cells, RecordSink& sink) {
  refuse_other_encodings(lines);
  lines.switch_to_pieces();
  if (format == TableFormat::jsonl) return read_json_lines(lines, cells, sink);
  read_csv(lines, usual_separator(format), cells, sink);
}

void read_empty_table(const LineReader& lines, TableFormat format, RecordSink& sink) {
  if (format != TableFormat::jsonl) {
    throw Failure(lines.input().name() + " is empty, and a table needs at least its header");
  }
  sink.begin_tree(std::nullopt);
}

Column column_named(std::string_view name) {
  // Files that were joined have one each.
  if (name.starts_with(kByteOrderMark)) name.remove_prefix(kByteOrderMark.size());
  name = trim(name);
  if (name.size() > std::string_view("value").size()) return Column::other;
  const std::string lower = lower_case(name);
  return lower == "key" ? Column::key : lower == "value" ? Column::value : Column::other;
}

bool decode_hex_cell(std::string& cell) {
  if (!is_hex_cell(cell)) return false;
  std::string bytes;
  decode(std::string_view(cell).substr(kHexCellMark.size()), Encoding::hex, bytes);
  cell = std::move(bytes);
  return true;
}

}  // namespace deltaleaf::cli

#include "cli/formats/table_writer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/formats/cell_marks.h"
#include "cli/formats/line_reader.h"

namespace deltaleaf::cli {

TableWriter::TableWriter(Output& out, const TableStyle& style)
    : out_(out), style_(style), separator_(1, usual_separator(style.format)) {
  if (style_.format == TableFormat::jsonl) return;
  if (style_.byte_order_mark) out_ << kByteOrderMark;
  out_ << (style_.keys_only ? "key\n" : "key" + separator_ + "value\n");
}

void TableWriter::put(std::string_view key, std::string_view value) {
  if (style_.format == TableFormat::jsonl) {
    out_ << "{\"key\":";
    put_json_string(key);
    if (!style_.keys_only) {
      out_ << ",\"value\":";
      put_json_string(value);
    }
    out_ << "}\n";
    return;
  }
  if (key.empty() && value.empty()) {
    // A row of empty cells would pass for a blank one.
    out_ << kHexCellMark;
  } else {
    put_cell(key);
  }
  if (!style_.keys_only) {
    out_ << separator_;
    put_cell(value);
  }
  out_ << "\n";
}

void TableWriter::put_json_string(std::string_view bytes) {
  if (style_.all_in_hex || needs_hex_cell(bytes)) {
    // JSON escapes the mark's backslash with another.
    out_ << "\"\\" << kHexCellMark;
    out_.encoded(bytes, Encoding::hex) << "\"";
  } else {
    out_ << nlohmann::json(bytes).dump();
  }
}

void TableWriter::put_cell(std::string_view bytes) {
  if (style_.all_in_hex || needs_hex_cell(bytes)) {
    (out_ << kHexCellMark).encoded(bytes, Encoding::hex);
    return;
  }
  const bool guarded =
      style_.guard_formulas ? looks_like_formula(bytes) : is_guarded_formula(bytes);
  const std::string_view guard = guarded ? kFormulaGuard : "";
  if (!needs_quotes(bytes)) {
    out_ << guard << bytes;
    return;
  }
  out_ << "\"" << guard;
  for (std::size_t quote = bytes.find('"'); quote != bytes.npos; quote = bytes.find('"')) {
    out_ << bytes.substr(0, quote) << "\"\"";
    bytes.remove_prefix(quote + 1);
  }
  out_ << bytes << "\"";
}

bool TableWriter::needs_quotes(std::string_view text) const {
  // Some readers drop the spaces around a cell that has no quotes.
  if (text.starts_with('"') || trim(text).size() != text.size()) return true;
  // TSV leaves a quote inside a cell alone, for cut and awk. A spreadsheet may split CSV at ';'.
  const bool is_csv = style_.format == TableFormat::csv;
  return std::ranges::any_of(text, [is_csv](char c) {
    return c == '\t' || is_line_break(c) || (is_csv && (c == ',' || c == ';' || c == '"'));
  });
}

}  // namespace deltaleaf::cli

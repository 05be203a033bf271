#pragma once

#include <string_view>

#include "cli/formats/table_format.h"
#include "cli/streams.h"

namespace deltaleaf::cli {

struct TableStyle {
  TableFormat format = TableFormat::csv;
  bool keys_only = false;
  bool all_in_hex = false;
  bool guard_formulas = true;
  bool byte_order_mark = false;
};

/// Writes records as a table, from which read_table() gives back the same bytes.
class TableWriter {
 public:
  /// Writes the header, if the format has one.
  TableWriter(Output& out, const TableStyle& style);

  void put(std::string_view key, std::string_view value);

 private:
  void put_json_string(std::string_view bytes);
  void put_cell(std::string_view bytes);
  [[nodiscard]] bool needs_quotes(std::string_view text) const;

  Output& out_;
  TableStyle style_;
  std::string separator_;
};

}  // namespace deltaleaf::cli

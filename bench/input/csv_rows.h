#pragma once

#include <csv.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "util/text_file.h"

namespace deltaleaf::bench {

/// Walks the rows of a CSV text, past empty ones and any `#` comments at the top. The first row
/// decides whether commas, semicolons or tabs part the cells.
class CsvRows {
 public:
  CsvRows(std::string_view text, const std::string& file);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  /// False at the end.
  bool next();
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }
  /// The line on which the row starts.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  /// Such as "my.csv:12".
  [[nodiscard]] std::string place() const { return file_ + ":" + std::to_string(line_); }

 private:
  bool read_row();
  void choose_delimiter(std::string_view line);
  void parse(std::string_view text);

  std::string file_;
  Lines lines_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool row_ended_ = false;
  std::uint64_t line_ = 0;
};

}  // namespace deltaleaf::bench

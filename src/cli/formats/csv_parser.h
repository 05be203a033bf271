#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace deltaleaf::cli {

/// Gathers the cells of one row at a time from pieces of text, with libcsv.
class CsvParser {
 public:
  explicit CsvParser(char separator);
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser();

  /// From now on, spaces around a cell are not a part of it, unless they are inside its quotes.
  void drop_padding();

  /// Only the last character may be a line break. False if text follows a cell's closing quote.
  [[nodiscard]] bool feed(std::string_view piece);
  [[nodiscard]] bool row_ended() const { return row_ended_; }
  void start_row();

  /// Those of the row that are complete.
  std::vector<std::string>& cells() { return cells_; }
  /// What has been read of the next one.
  [[nodiscard]] std::string_view open_cell() const;

 private:
  std::size_t parse(std::string_view text, unsigned char options);

  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool row_ended_ = false;
};

}  // namespace deltaleaf::cli

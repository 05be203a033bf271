// Reads the rows of CSV and TSV, which differ only in their separator.
#include <algorithm>

#include "cli/failure.h"
#include "cli/formats/cell_marks.h"
#include "cli/formats/csv_header.h"
#include "cli/formats/csv_parser.h"
#include "cli/formats/table_reader.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

/// Four times what a spreadsheet has.
constexpr std::size_t kMostCellsInRow = 1 << 16;

class CsvReader {
 public:
  CsvReader(LineReader& lines, const CsvHeader& header, Cells cells, RecordSink& sink)
      : lines_(lines), header_(header), cells_(cells), sink_(sink), parser_(header.separator) {}

  void read_rows() {
    if (header_.padded) {
      parser_.drop_padding();
      warn(
          lines_.located("the header has a space after its separator, so the spaces around each "
                         "cell are dropped, unless they are in quotes"));
    }
    sink_.begin_tree(std::nullopt);
    while (read_row()) {
      if (!is_blank(parser_.cells())) put_row(parser_.cells());
    }
  }

 private:
  bool read_row() {
    parser_.start_row();
    std::string_view piece = lines_.next_piece();
    if (piece.empty()) return false;
    row_line_ = lines_.number();
    for (; !piece.empty(); piece = lines_.next_piece()) {
      feed(piece);
      if (parser_.row_ended()) return true;
      check_unfinished_row();
    }
    feed("\n");
    if (!parser_.row_ended()) fail("a quote opens in this row, and never closes");
    return true;
  }

  void feed(std::string_view piece) {
    if (parser_.feed(piece)) return;
    fail("text follows a cell's closing quote" +
         (lines_.number() == row_line_ ? "" : " on line " + std::to_string(lines_.number())) +
         ". Put the whole cell in quotes, and double those inside it");
  }

  /// Stops a row that can no longer fit, before the rest of it is in memory.
  void check_unfinished_row() {
    const std::size_t column = parser_.cells().size();
    if (column > kMostCellsInRow)
      fail("the row has over " + std::to_string(kMostCellsInRow) + " cells");
    // The parser also holds a guard, or a quote that may turn out to close the cell.
    constexpr std::size_t kSlack = 8;
    const std::string_view cell = parser_.open_cell();
    const std::size_t size = cell.size() / (cell.starts_with(kHexCellMark) ? 2 : 1);
    const bool is_key = column == header_.key_column;
    const std::size_t limit = is_key ? sink_.max_key_size() : kMaxValueSize;
    if (size <= limit + kSlack) return;
    fail((is_key ? "the key is longer than the limit of " + std::to_string(limit) + " bytes"
                 : "a cell is longer than the limit of " + program::format_size(limit)) +
         (lines_.number() == row_line_ ? "" : ", or a quote opens in this row and never closes"));
  }

  static bool is_blank(const std::vector<std::string>& row) {
    return std::ranges::all_of(row, &std::string::empty) ||
           (row.size() == 1 && trim(row.front()).empty());
  }

  void put_row(std::vector<std::string>& row) {
    check_width(row);
    std::string& key = row[header_.key_column];
    std::string& value = row[header_.value_column];
    if (has_records_ && column_named(key) == Column::key && column_named(value) == Column::value) {
      warn(lines_.located("this row looks like a second header, and is loaded as a record"));
    }
    if (cells_ == Cells::marked) {
      remove_marks(key);
      remove_marks(value);
    }
    check_key_size(lines_, sink_, key);
    check_value_size(lines_, value);
    sink_.put(key, value);
    has_records_ = true;
  }

  void check_width(const std::vector<std::string>& row) const {
    if (row.size() <= std::max(header_.key_column, header_.value_column)) {
      fail("the row that starts " + excerpt(row.front()) + " has no cell for its " +
           (row.size() <= header_.value_column ? "value" : "key") +
           ". Even an empty cell needs its separator");
    }
    for (std::size_t i = header_.width; i < row.size(); ++i) {
      if (row[i].empty()) continue;
      fail("the header has no column for cell " + std::to_string(i + 1) + ", " + excerpt(row[i]) +
           ". Put a cell that holds a separator in quotes");
    }
  }

  void remove_marks(std::string& cell) const {
    if (decode_hex_cell(cell)) return;
    if (!is_utf8(cell)) {
      fail(excerpt(cell) + " is not UTF-8. Name the file's encoding, as in --encoding " +
           "WINDOWS-1252, or keep its bytes with --raw");
    }
    if (is_guarded_formula(cell)) cell.erase(0, kFormulaGuard.size());
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw Failure(lines_.located_at(row_line_, message));
  }

  LineReader& lines_;
  CsvHeader header_;
  Cells cells_;
  RecordSink& sink_;
  CsvParser parser_;
  /// Where the row starts, since a cell in quotes may span lines.
  std::uint64_t row_line_ = 0;
  bool has_records_ = false;
};

}  // namespace

void read_csv(LineReader& lines, char usual_separator, Cells cells, RecordSink& sink) {
  CsvReader(lines, read_csv_header(lines, usual_separator), cells, sink).read_rows();
}

}  // namespace deltaleaf::cli

#include "cli/formats/csv_header.h"

#include <algorithm>

#include "cli/failure.h"
#include "cli/formats/csv_parser.h"
#include "cli/formats/table_reader.h"

namespace deltaleaf::cli {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr std::string_view kEmptyRowCharacters = ",;\t|\" ";

/// The next line that is more than an empty row, without its line break.
std::string next_filled_line(LineReader& lines) {
  constexpr std::size_t kLongest = 64 << 10;
  std::string line;
  while (true) {
    const std::string_view piece = lines.next_piece();
    line += piece;
    if (line.size() > kLongest) lines.fail("the line is too long for a header");
    if (!piece.empty() && !is_line_break(piece.back())) continue;
    if (!piece.empty()) line.pop_back();
    if (line.find_first_not_of(kEmptyRowCharacters) != std::string::npos) return line;
    if (piece.empty()) lines.fail("the table ends here, without a header");
    line.clear();
  }
}

std::optional<char> declared_separator(std::string_view line) {
  constexpr std::string_view kMark = "sep=";
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() <= kMark.size() || lower_case(line.substr(0, kMark.size())) != kMark) return {};
  return line[kMark.size()];
}

/// Empty unless the line is one whole row with this separator.
std::vector<std::string> split_header(const std::string& line, char separator) {
  CsvParser parser(separator);
  parser.drop_padding();
  if (!parser.feed(line + "\n") || !parser.row_ended()) return {};
  return std::move(parser.cells());
}

bool has_key_and_value(const std::vector<std::string>& names) {
  return std::ranges::count(names, Column::key, column_named) > 0 &&
         std::ranges::count(names, Column::value, column_named) > 0;
}

CsvHeader place_columns(const LineReader& lines, const std::vector<std::string>& names) {
  CsvHeader header;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Column column = column_named(names[i]);
    if (column != Column::other && std::ranges::count(names, column, column_named) > 1) {
      lines.fail("the header has two columns named " + excerpt(names[i]));
    }
    if (column == Column::key) header.key_column = i;
    if (column == Column::value) header.value_column = i;
    if (!names[i].empty()) header.width = i + 1;
  }
  std::string ignored;
  for (std::size_t i = 0; i < header.width; ++i) {
    if (i == header.key_column || i == header.value_column) continue;
    ignored += (ignored.empty() ? "" : ", ") +
               (names[i].empty() ? "column " + std::to_string(i + 1) : excerpt(names[i]));
  }
  if (!ignored.empty()) warn(lines.located("only key and value are loaded, and not " + ignored));
  return header;
}

}  // namespace

CsvHeader read_csv_header(LineReader& lines, char usual_separator) {
  std::string line = next_filled_line(lines);
  std::string candidates = usual_separator + std::string(kSeparators);
  if (const std::optional<char> declared = declared_separator(line)) {
    candidates = *declared;
    line = next_filled_line(lines);
  }
  for (const char separator : candidates) {
    const std::vector<std::string> names = split_header(line, separator);
    if (!has_key_and_value(names)) continue;
    CsvHeader header = place_columns(lines, names);
    header.separator = separator;
    const std::string first_gap = line.substr(line.find(separator) + 1, 1);
    header.padded = first_gap == " ";
    return header;
  }
  lines.fail("expected a header that names the columns key and value, not " + excerpt(line) +
             ". Add one, rename the columns, or remove the lines above it");
}

}  // namespace deltaleaf::cli

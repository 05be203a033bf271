#pragma once

#include <cstddef>

#include "cli/formats/line_reader.h"

namespace deltaleaf::cli {

/// How the rows of a CSV or TSV file are laid out.
struct CsvHeader {
  char separator = ',';
  /// The file was typed with a space after each separator.
  bool padded = false;
  std::size_t key_column = 0;
  std::size_t value_column = 0;
  /// Up to the last column that has a name. Spreadsheets may add empty ones after it.
  std::size_t width = 0;
};

/// Reads pieces up to the end of the header, past empty rows and Excel's "sep=;" line. Without
/// that line, the header itself shows the separator.
CsvHeader read_csv_header(LineReader& lines, char usual_separator);

}  // namespace deltaleaf::cli

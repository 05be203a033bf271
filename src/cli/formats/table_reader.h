#pragma once

#include <string>
#include <string_view>

#include "cli/formats/dump_reader.h"
#include "cli/formats/table_format.h"

namespace deltaleaf::cli {

/// Whether the marks of cell_marks.h count, or each cell stands for its own bytes.
enum class Cells { marked, raw };

/// Reads from the first line that is not blank, where `lines` must be, to the end of the input.
/// Anything malformed throws a Failure that names its line.
void read_table(LineReader& lines, TableFormat format, Cells cells, RecordSink& sink);
/// For an input with nothing but blank lines, which only JSON Lines may be.
void read_empty_table(const LineReader& lines, TableFormat format, RecordSink& sink);

// One for each syntax. They read `lines` in pieces.
void read_csv(LineReader& lines, char usual_separator, Cells cells, RecordSink& sink);
void read_json_lines(LineReader& lines, Cells cells, RecordSink& sink);

enum class Column { key, value, other };
/// Letter case and the spaces around the name do not matter.
Column column_named(std::string_view name);

/// Replaces a hex cell with its bytes, and says whether it was one.
bool decode_hex_cell(std::string& cell);

}  // namespace deltaleaf::cli

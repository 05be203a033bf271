// A table's cell is plain text, so that other programs' tables load as they read. Two marks at
// its start let it hold any bytes, and make it safe to open in a spreadsheet.
#pragma once

#include <string_view>

namespace deltaleaf::cli {

/// Starts a cell that holds bytes in hex, as PostgreSQL writes them.
inline constexpr std::string_view kHexCellMark = "\\x";
/// Makes a spreadsheet show a formula as text. Only CSV and TSV have it.
inline constexpr std::string_view kFormulaGuard = "'";

/// Whether it is the mark, and then nothing but pairs of hex digits.
bool is_hex_cell(std::string_view cell);
/// Whether the bytes would not come back from a cell that held them as text.
bool needs_hex_cell(std::string_view bytes);

/// Whether a spreadsheet might compute it. Guards at its start are passed over, so that text which
/// has one of its own gets another, and keeps its own when it is loaded.
bool looks_like_formula(std::string_view text);
bool is_guarded_formula(std::string_view cell);

}  // namespace deltaleaf::cli

#include "cli/formats/cell_marks.h"

#include <algorithm>

#include "cli/encoding.h"

namespace deltaleaf::cli {
namespace {

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool is_negative_number(std::string_view text) {
  return text.size() > 1 && text.front() == '-' &&
         without_leading(text.substr(1), "0123456789.").empty();
}

}  // namespace

bool is_hex_cell(std::string_view cell) {
  return cell.starts_with(kHexCellMark) && is_hex(cell.substr(kHexCellMark.size()));
}

bool needs_hex_cell(std::string_view bytes) { return !is_printable(bytes) || is_hex_cell(bytes); }

bool looks_like_formula(std::string_view text) {
  text = without_leading(text, kFormulaGuard);
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  // Some spreadsheets drop white space before they look.
  text = without_leading(text, " \t\r\n");
  return text.substr(0, 1).find_first_of("=+-@") == 0 && !is_negative_number(text);
}

bool is_guarded_formula(std::string_view cell) {
  return cell.starts_with(kFormulaGuard) && looks_like_formula(cell);
}

}  // namespace deltaleaf::cli

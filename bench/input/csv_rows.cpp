#include "input/csv_rows.h"

#include <algorithm>
#include <stdexcept>

#include "util/text.h"

namespace deltaleaf::bench {

namespace {

// Further down, a `#` may start a key. Excel names its delimiter with `sep=`.
bool is_preamble(std::string_view line) {
  return line.starts_with('#') || line.starts_with("sep=");
}

}  // namespace

CsvRows::CsvRows(std::string_view text, const std::string& file) : file_(file), lines_(text, file) {
  csv_init(&parser_, CSV_STRICT);
  // It grows its buffer by this much at a time.
  csv_set_blk_size(&parser_, 1 << 20);
}

CsvRows::~CsvRows() { csv_free(&parser_); }

bool CsvRows::next() {
  while (read_row()) {
    if (!std::ranges::all_of(cells_, &std::string::empty)) return true;
  }
  return false;
}

bool CsvRows::read_row() {
  std::string_view line;
  do {
    if (!lines_.next()) return false;
    line = trim(lines_.text());
  } while (line.empty() || (line_ == 0 && is_preamble(line)));
  if (line_ == 0) choose_delimiter(line);
  line_ = lines_.number();
  cells_.clear();
  row_ended_ = false;
  do {
    parse(lines_.text());
    parse("\n");
  } while (!row_ended_ && lines_.next());
  if (row_ended_) return true;
  throw std::invalid_argument(place() + ": a quote opens here, and never closes");
}

void CsvRows::choose_delimiter(std::string_view line) {
  const auto uses = [line](char mark) { return std::ranges::count(line, mark); };
  csv_set_delim(&parser_, static_cast<unsigned char>(std::ranges::max({',', ';', '\t'}, {}, uses)));
}

void CsvRows::parse(std::string_view text) {
  const auto add_cell = [](void* cell, std::size_t size, void* self) {
    static_cast<CsvRows*>(self)->cells_.emplace_back(
        std::string_view(static_cast<const char*>(cell), size));
  };
  const auto end_row = [](int /*ending*/, void* self) {
    static_cast<CsvRows*>(self)->row_ended_ = true;
  };
  if (csv_parse(&parser_, text.data(), text.size(), add_cell, end_row, this) == text.size()) return;
  throw std::invalid_argument(place() + ": a quote is out of place; put the whole cell in " +
                              "quotes, and double those inside it");
}

}  // namespace deltaleaf::bench

#include "cli/formats/csv_parser.h"

#include <new>

namespace deltaleaf::cli {

CsvParser::CsvParser(char separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  // By default libcsv drops the spaces around a cell, which spreadsheets write without quotes.
  csv_set_space_func(&parser_, [](unsigned char /*any*/) { return 0; });
  // Its buffer grows by this much at a time, and the default would make a long cell slow.
  csv_set_blk_size(&parser_, 1 << 20);
}

CsvParser::~CsvParser() { csv_free(&parser_); }

void CsvParser::drop_padding() { csv_set_space_func(&parser_, nullptr); }

bool CsvParser::feed(std::string_view piece) {
  while (true) {
    piece.remove_prefix(parse(piece, CSV_STRICT));
    if (piece.empty()) return true;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) return false;
    // A quote in a cell that did not start with one, as in 3.5", can only stand for itself.
    piece.remove_prefix(parse(piece.substr(0, 1), 0));
  }
}

void CsvParser::start_row() {
  cells_.clear();
  row_ended_ = false;
}

std::string_view CsvParser::open_cell() const {
  return {reinterpret_cast<const char*>(parser_.entry_buf), parser_.entry_pos};
}

std::size_t CsvParser::parse(std::string_view text, unsigned char options) {
  const auto on_cell = [](void* bytes, std::size_t size, void* self) {
    static_cast<CsvParser*>(self)->cells_.emplace_back(static_cast<const char*>(bytes), size);
  };
  const auto on_row = [](int /*line_break*/, void* self) {
    static_cast<CsvParser*>(self)->row_ended_ = true;
  };
  csv_set_opts(&parser_, options | CSV_REPALL_NL);
  return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this);
}

}  // namespace deltaleaf::cli

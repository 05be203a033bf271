#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/formats/line_reader.h"

namespace deltaleaf::cli {

/// What the lines before a section's records say, in a dump of LMDB or of Berkeley DB.
struct LmdbHeader {
  Encoding encoding = Encoding::hex;
  std::optional<std::string> tree;
  /// Unlike mdb_dump, db_dump escapes names, and always escapes backslashes.
  bool from_berkeley_db = false;
  bool sorted = true;
};

/// Reads from the current line to HEADER=END, and refuses a database that would load with loss.
LmdbHeader read_lmdb_header(LineReader& lines);

/// Refuses the current line, which reads NAME=VALUE.
[[noreturn]] void refuse_setting(const LineReader& lines, std::string_view reason);

}  // namespace deltaleaf::cli

#include "cli/formats/table_format.h"

#include "cli/encoding.h"

namespace deltaleaf::cli {

std::optional<TableFormat> table_format_named(std::string_view name) {
  if (name == "csv") return TableFormat::csv;
  if (name == "tsv" || name == "tab") return TableFormat::tsv;
  if (name == "jsonl" || name == "ndjson") return TableFormat::jsonl;
  return std::nullopt;
}

std::optional<TableFormat> table_format_of_file(const std::filesystem::path& path) {
  if (!path.has_extension()) return std::nullopt;
  return table_format_named(lower_case(path.extension().string().substr(1)));
}

}  // namespace deltaleaf::cli

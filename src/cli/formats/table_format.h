#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace deltaleaf::cli {

/// A table holds the records of one tree, in the columns "key" and "value".
enum class TableFormat { csv, tsv, jsonl };

std::optional<TableFormat> table_format_named(std::string_view name);
/// By the ending of the file's name, in any letter case.
std::optional<TableFormat> table_format_of_file(const std::filesystem::path& path);

inline char usual_separator(TableFormat format) { return format == TableFormat::tsv ? '\t' : ','; }

}  // namespace deltaleaf::cli

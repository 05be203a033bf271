#include "input/trace_columns.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "util/text.h"

namespace deltaleaf::bench {
namespace {

using Member = TraceColumns::Column TraceColumns::*;

Member column_named(const std::string& heading) {
  static const std::vector<std::pair<Member, std::vector<std::string>>> kHeadings = {
      {&TraceColumns::operation, {"op", "operation", "command", "cmd"}},
      {&TraceColumns::key, {"key", "anonymizedkey"}},
      {&TraceColumns::key_size, {"keysize", "keylen", "keylength"}},
      {&TraceColumns::value_size,
       {"size", "valuesize", "valuelen", "valuelength", "valuebytes", "bytes"}},
      {&TraceColumns::value, {"value"}},
      {&TraceColumns::scan_length, {"scanlength", "limit"}},
      {&TraceColumns::repeats, {"opcount"}},
      {&TraceColumns::ttl, {"ttl"}}};
  // A unit may follow, as in "size (bytes)".
  std::string name = canonical(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(name, [](char c) { return c == '-' || c == '*' || c == ':'; });
  for (const auto& [member, names] : kHeadings) {
    if (std::ranges::find(names, name) != names.end()) return member;
  }
  return nullptr;
}

bool is_number(const std::string& cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789.E+") == std::string::npos;
}

TraceColumns from_header(const std::vector<std::string>& row) {
  TraceColumns columns{.width = row.size(), .has_header = true};
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Member member = column_named(row[i]);
    if (member == nullptr) continue;
    if (const TraceColumns::Column earlier = std::exchange(columns.*member, i)) {
      throw std::invalid_argument("the columns " + quote(row[*earlier]) + " and " + quote(row[i]) +
                                  " mean the same; keep one");
    }
  }
  if (!columns.operation || !columns.key) {
    throw std::invalid_argument(std::string("the header has no column '") +
                                (columns.key ? "op'" : "key'"));
  }
  columns.twitter = columns.key == 1U && columns.key_size == 2U && columns.value_size == 3U &&
                    columns.operation == 5U && columns.ttl == 6U;
  return columns;
}

}  // namespace

TraceColumns find_trace_columns(const std::vector<std::string>& first_row) {
  constexpr std::size_t kTwitterWidth = 7;
  if (first_row.size() >= kTwitterWidth && std::ranges::count_if(first_row, is_number) >= 2) {
    return {.operation = 5,
            .key = 1,
            .key_size = 2,
            .value_size = 3,
            .ttl = 6,
            .width = kTwitterWidth,
            .twitter = true};
  }
  const auto named = [&first_row](Member member) {
    return std::ranges::count(first_row, member, column_named) > 0;
  };
  // A first operation may be on a key that is called "key".
  const bool like_an_operation =
      first_row.size() >= 2 && first_row.size() <= 3 &&
      column_named(first_row.front()) == nullptr &&
      (first_row.size() == 2 || first_row[2].empty() || is_number(first_row[2]));
  if (named(&TraceColumns::operation) || (named(&TraceColumns::key) && !like_an_operation)) {
    return from_header(first_row);
  }
  if (like_an_operation) return {.operation = 0, .key = 1, .value_size = 2, .width = 3};
  throw std::invalid_argument(
      quote(join(first_row, ",")) + " does not start a trace. The first row is a header with the " +
      "columns op and key, or a row of op,key,size, or one of Twitter's seven columns");
}

}  // namespace deltaleaf::bench

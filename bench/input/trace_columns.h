#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace deltaleaf::bench {

/// Where a trace's rows keep what the bench reads. Other columns are ignored.
struct TraceColumns {
  using Column = std::optional<std::size_t>;

  Column operation{};
  Column key{};
  Column key_size{};
  Column value_size{};
  Column value{};
  Column scan_length{};
  Column repeats{};
  Column ttl{};
  /// The most cells in a row.
  std::size_t width = 0;
  bool has_header = false;
  /// Twitter's layout. A get of no bytes is a miss, and commas in a key have no quotes around them.
  bool twitter = false;
};

/// Tells the layout from the first row, which is a header or an operation. Otherwise it throws.
TraceColumns find_trace_columns(const std::vector<std::string>& first_row);

}  // namespace deltaleaf::bench

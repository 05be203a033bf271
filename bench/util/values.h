#pragma once

#include <cstdint>
#include <string_view>

// Readers of the values of settings. Each throws std::invalid_argument with a message that quotes
// the text and shows a valid form; the caller adds where the text came from.

namespace deltaleaf::bench {

/// "4k" is 4096.
std::uint64_t parse_bytes(std::string_view text, std::uint64_t min, std::uint64_t max);
/// "4k" is 4000.
std::uint64_t parse_count(std::string_view text, std::uint64_t min, std::uint64_t max);
double parse_number(std::string_view text, double min, double max);
/// "0.2", "20%", "20" and "1/5" are all 0.2.
double parse_share(std::string_view text);
/// "1/32", "4%" or "2x", as a factor.
double parse_factor(std::string_view text);
/// Whether the text has the form that parse_factor() reads.
bool is_factor(std::string_view text);
/// "10", "10s", "500ms", "2min" or "1h".
double parse_seconds(std::string_view text);
bool parse_switch(std::string_view text);

}  // namespace deltaleaf::bench

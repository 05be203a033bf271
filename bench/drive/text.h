#pragma once

#include <string>
#include <string_view>

namespace deltaleaf::bench::drive {

/// Such as "0.4 s", "12 min" or "3.5 h".
std::string format_duration(double seconds);
std::string format_fixed(double value, int decimals);
/// Trims spaces and zero bytes, and replaces all that is not printable ASCII with '?'.
std::string to_ascii(std::string_view text);
/// One word of a shell command.
std::string shell_quote(const std::string& word);

}  // namespace deltaleaf::bench::drive

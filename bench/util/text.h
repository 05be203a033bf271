#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace deltaleaf::bench {

/// Drops spaces at both ends, no-break and zero-width ones too.
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
/// The form in which names are compared: lower case, with `-` for `_` and for a space.
std::string canonical(std::string_view name);
/// Splits at the commas that are outside brackets, and trims each item.
std::vector<std::string> split_list(std::string_view text);
std::string join(const std::vector<std::string>& items, std::string_view separator);
/// In quotes, shortened, and safe to print on a terminal.
std::string quote(std::string_view text);
/// With `?` for each control character.
std::string printable(std::string_view text);
/// The choice that takes the fewest edits to reach.
std::string nearest(std::string_view text, const std::vector<std::string>& choices);
/// "; did you mean 'x'?" if a choice is near enough for `text` to be a slip, or else nothing.
std::string hint(std::string_view text, const std::vector<std::string>& choices);
/// The position of `text` among canonical `choices`. Otherwise it throws, with a hint().
std::size_t choose(std::string_view text, const std::vector<std::string>& choices);

}  // namespace deltaleaf::bench

#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "output/json.h"

// How the figures and names in a result are written for a reader.

namespace deltaleaf::bench {

using Jobs = std::vector<const Json*>;

/// `path` is a JSON pointer. A result kept from an older version may lack the field.
Json field(const Json& job, const std::string& path);
std::optional<double> number_at(const Json& job, const std::string& path);

std::string three_digits(double value);
std::string as_times(double value);
std::string as_count(double value);
std::string as_duration(double nanoseconds);
std::string as_bytes(double value);
std::string text_of(const Json& value);
/// An object's members as `name=value name=value`.
std::string settings_of(const Json& object);

/// Indents the text, and its later lines more.
void print_wrapped(std::ostream& out, std::string_view text);

}  // namespace deltaleaf::bench

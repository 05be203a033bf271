#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace deltaleaf::bench {

/// One JSON value. std::monostate is null.
using Fact = std::variant<std::monostate, bool, std::uint64_t, double, std::string>;

/// Named values on their way into a result, for code that need not know JSON.
using Facts = std::vector<std::pair<std::string, Fact>>;

/// `names` are in the order of the enum's values.
template <class Enum>
std::string name_of(Enum value, std::initializer_list<const char*> names) {
  return std::data(names)[static_cast<std::size_t>(value)];
}

}  // namespace deltaleaf::bench

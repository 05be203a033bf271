#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace deltaleaf::bench {

/// One JSON value. std::monostate is null.
using Fact = std::variant<std::monostate, bool, std::uint64_t, double, std::string>;

/// Named values on their way into a result, for code that need not know JSON.
using Facts = std::vector<std::pair<std::string, Fact>>;

}  // namespace deltaleaf::bench

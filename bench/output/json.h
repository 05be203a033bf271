#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace deltaleaf::bench {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as in a name from a job file, become U+FFFD.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace deltaleaf::bench

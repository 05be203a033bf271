#pragma once

#include <cstdint>
#include <string_view>

namespace deltaleaf::internal {

/// XXH3, 64 bits.
std::uint64_t checksum64(std::string_view bytes, std::uint64_t seed = 0);

/// Its low half.
inline std::uint32_t checksum32(std::string_view bytes, std::uint64_t seed = 0) {
  return static_cast<std::uint32_t>(checksum64(bytes, seed));
}

}  // namespace deltaleaf::internal

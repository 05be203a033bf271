#pragma once

#include <cstdint>
#include <string_view>

#include "deltaleaf/export.h"

namespace deltaleaf {

/// How a store lays out its data.
enum class Compression : std::uint8_t {
  /// For a drive that compresses each block. Any other is written several times as much.
  none,
  /// For any other drive: the least wear and space.
  zstd,
  /// The same layout, with less CPU and more bytes.
  lz4,
};

/// "none", "zstd" or "lz4".
DELTALEAF_API std::string_view to_string(Compression compression);
/// False if the library was built without that codec.
DELTALEAF_API bool is_available(Compression compression);

}  // namespace deltaleaf

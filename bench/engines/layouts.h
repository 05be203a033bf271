#pragma once

#include <string_view>

#include "deltaleaf/compression.h"

namespace deltaleaf::bench {

/// The compression of the deltaleaf store that an engine's name stands for. A peer has none.
constexpr Compression layout_of(std::string_view engine) {
  if (engine == "deltaleaf-zstd") return Compression::zstd;
  if (engine == "deltaleaf-lz4") return Compression::lz4;
  return Compression::none;
}

}  // namespace deltaleaf::bench

#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/bytes.h"
#include "format/geometry.h"

namespace deltaleaf::internal {

/// Each fuzzer defines this.
void fuzz(std::string_view input);

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "it is not so that %s\n", promise);
  std::abort();
}

/// Takes one byte off the input.
inline Geometry take_geometry(std::string_view& input) {
  if (input.empty()) return {kBlockSize, 0};
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return {4096U << (choice % 4U), choice / 4U % (kMaxLongLogBlocks + 1)};
}

}  // namespace deltaleaf::internal

#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/bytes.h"
#include "format/geometry.h"
#include "format/piece.h"

namespace deltaleaf::internal {

/// Each fuzzer defines this.
void fuzz(std::string_view input);

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "it is not so that %s\n", promise);
  std::abort();
}

/// Takes two bytes off the input.
inline Geometry take_geometry(std::string_view& input) {
  if (input.size() < 2) return {kBlockSize, 0};
  const auto choice = static_cast<unsigned char>(input[0]);
  const auto codec = static_cast<Compression>(static_cast<unsigned char>(input[1]) % 3);
  input.remove_prefix(2);
  return {.page_size = 4096U << (choice % 4U),
          .log_blocks = choice / 4U % (kMaxLongLogBlocks + 1),
          .compression = codec};
}

/// The bytes as a well-formed piece, or if they start with an odd byte, just as they are.
inline std::string as_piece(Compression codec, std::string_view bytes) {
  if (bytes.empty() || bytes[0] % 2 != 0) return std::string(bytes.substr(bytes.empty() ? 0 : 1));
  const std::string_view plain = bytes.size() == 1 ? bytes : bytes.substr(1, kMaxPieceSize);
  std::string piece(kPieceHeaderSize + plain.size(), '\0');
  piece.resize(static_cast<std::size_t>(store_piece(codec, plain, piece.data()) - piece.data()));
  return piece;
}

}  // namespace deltaleaf::internal

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/types.h"
#include "deltaleaf/compression.h"

// All that a packed store compresses is in pieces. Each has its two lengths and decodes alone.

namespace deltaleaf::internal {

inline constexpr std::size_t kPieceHeaderSize = 4;
inline constexpr std::size_t kMaxPieceSize = 32 * kKiB;
/// Longer pieces compress little better, and a point read has to decode a whole one.
inline constexpr std::size_t kUsualPieceSize = 16 * kKiB;

struct PieceHeader {
  std::size_t plain = 0;
  /// The same as `plain` if the bytes are stored as they are.
  std::size_t stored = 0;

  /// Nothing if the untrusted bytes do not start with one.
  static std::optional<PieceHeader> decode(std::string_view bytes);
};

/// `to` has room for the header and all of `plain`, which is not empty. Returns the piece's end.
char* store_piece(Compression codec, std::string_view plain, char* to);

/// What untrusted pieces, one after another, add up to. Nothing if their lengths do not agree.
std::optional<std::size_t> plain_size_of(std::string_view pieces);
/// Decodes them into the front of `room`, and takes that part off it.
std::optional<std::string_view> open_pieces(Compression codec, std::string_view pieces,
                                            std::span<char>& room);

}  // namespace deltaleaf::internal

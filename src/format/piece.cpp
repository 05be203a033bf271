#include "format/piece.h"

#include "base/bytes.h"
#include "format/codec.h"

namespace deltaleaf::internal {
namespace {

// Less gain than this is not worth decoding for, and shorter bytes have none to offer.
constexpr std::size_t kPlainPerSavedByte = 32;
constexpr std::size_t kShortestCompressed = 64;

}  // namespace

std::optional<PieceHeader> PieceHeader::decode(std::string_view bytes) {
  ByteReader in(bytes);
  const PieceHeader header{in.fixed<std::uint16_t>(), in.fixed<std::uint16_t>()};
  if (header.stored == 0 || header.stored > header.plain || header.plain > kMaxPieceSize) {
    return std::nullopt;
  }
  return header;
}

char* store_piece(Compression codec, std::string_view plain, char* to) {
  assert(!plain.empty() && plain.size() <= kMaxPieceSize);
  char* const body = to + kPieceHeaderSize;
  std::size_t stored =
      plain.size() < kShortestCompressed
          ? 0
          : compress(codec, plain, {body, plain.size() - plain.size() / kPlainPerSavedByte});
  if (stored == 0) stored = static_cast<std::size_t>(copy_bytes(body, plain) - body);
  store(store(to, static_cast<std::uint16_t>(plain.size())), static_cast<std::uint16_t>(stored));
  return body + stored;
}

std::optional<std::size_t> plain_size_of(std::string_view pieces) {
  std::size_t size = 0;
  while (!pieces.empty()) {
    const std::optional<PieceHeader> header = PieceHeader::decode(pieces);
    if (!header || kPieceHeaderSize + header->stored > pieces.size()) return std::nullopt;
    size += header->plain;
    pieces.remove_prefix(kPieceHeaderSize + header->stored);
  }
  return size;
}

std::optional<std::string_view> open_pieces(Compression codec, std::string_view pieces,
                                            std::span<char>& room) {
  const std::optional<std::size_t> size = plain_size_of(pieces);
  if (!size || *size > room.size()) return std::nullopt;
  const std::string_view plain(room.data(), *size);
  while (const std::optional<PieceHeader> header = PieceHeader::decode(pieces)) {
    const std::string_view stored = pieces.substr(kPieceHeaderSize, header->stored);
    if (header->stored == header->plain) {
      copy_bytes(room.data(), stored);
    } else if (!decompress(codec, stored, room.first(header->plain))) {
      return std::nullopt;
    }
    room = room.subspan(header->plain);
    pieces.remove_prefix(kPieceHeaderSize + header->stored);
  }
  return plain;
}

}  // namespace deltaleaf::internal

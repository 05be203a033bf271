#include "format/changes.h"
#include "format/stored_key.h"
#include "format/wal_group.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {
namespace {

void check_commit(std::string_view changes, const Geometry& geometry) {
  if (!changes_are_valid(changes, geometry)) return;
  std::string again;
  ChangeReader reader(changes);
  for (Record record; reader.next(record);) {
    append_change(again, "", record);
    const std::optional<UserKey> user = split_stored_key(record.key);
    require(!user || record.key.ends_with(user->key), "a user's key ends the stored one");
  }
  require(reader.ok() && again.size() <= changes.size() && changes_are_valid(again, geometry),
          "valid changes survive being written again");
}

void check_group(std::string_view group, const Geometry& geometry) {
  const WalPlace place{.store_id = 1, .position = 1000};
  const std::optional<WalHeader> header = decode_wal_header(group, place);
  auto body = header ? open_wal_body(group, *header, place) : std::nullopt;
  std::string plain(body && header->is_packed ? plain_size_of(*body).value_or(0) : 0, '\0');
  std::span<char> room(plain);
  if (body && header->is_packed) body = open_pieces(geometry.compression, *body, room);
  if (!body) return;
  for (ByteReader commits(*body); !commits.at_end();) {
    check_commit(read_wal_commit(commits), geometry);
  }
}

}  // namespace

/// The input serves as a whole group, and as the body of one.
void fuzz(std::string_view input) {
  const Geometry geometry = take_geometry(input);
  check_group(input, geometry);

  const std::string body(geometry.is_packed() ? as_piece(geometry.compression, input) : input);
  const WalHeader header{.body_size = static_cast<std::uint32_t>(body.size()),
                         .is_packed = geometry.is_packed()};
  std::string group(kWalHeaderSize, '\0');
  group.append(body).resize(header.blocks() * kBlockSize);
  seal_wal_group(group, header, {});
  check_group(group, geometry);
}

}  // namespace deltaleaf::internal

#include "format/backup_marks.h"

#include "base/errors.h"
#include "format/geometry.h"

namespace deltaleaf::internal {
namespace {

// Each key of a mark is coded against its lower fence, which the reader has from the mark before.
void append_marked_key(std::string& to, std::string_view lower, std::string_view key) {
  const std::size_t shared = common_prefix(lower, key);
  append_varint(to, shared);
  append_counted(to, after(key, shared));
}

std::string read_marked_key(ByteReader& in, std::string_view lower) {
  std::string key(lower.substr(0, in.varint_up_to(lower.size())));
  key.append(read_counted(in));
  if (key.size() > kMaxStoredKeySize + 1) in.fail();
  return key;
}

}  // namespace

Status write_leaf_mark(FrameWriter& out, const LeafMark& mark) {
  std::string item;
  append_marked_key(item, mark.lower, mark.upper);
  item.append(bytes_of(mark.page));
  append_varint(item, mark.log_blocks);
  if (mark.log_blocks != 0) {
    item.append(bytes_of(mark.open_bytes)).append(bytes_of(mark.open_checksum));
  }
  append_varint(item, mark.twig_log_blocks);
  if (mark.twig_log_blocks != 0) item.append(bytes_of(mark.twig_log));
  append_varint(item, mark.pending == 0 ? 0 : mark.pending_keys.size() + 1);
  if (mark.pending != 0) item.append(bytes_of(mark.pending));
  for (const auto& [key, digest] : mark.pending_keys) {
    append_marked_key(item, mark.lower, key);
    item.append(bytes_of(digest));
  }
  return out.add_item(FrameType::marks, item);
}

Result<bool> LeafMarkReader::next() {
  Result<bool> found = in_.find_item(FrameType::marks);
  if (!found || !*found) return found;
  ByteReader& in = in_.items();
  LeafMark mark{.lower = mark_.upper};
  mark.upper = read_marked_key(in, mark.lower);
  mark.page = in.fixed<std::uint64_t>();
  mark.log_blocks = in.varint_up_to(std::uint8_t{UINT8_MAX});
  if (mark.log_blocks != 0) {
    mark.open_bytes = in.fixed<std::uint16_t>();
    mark.open_checksum = in.fixed<std::uint32_t>();
  }
  mark.twig_log_blocks = in.varint_up_to(UINT32_MAX);
  if (mark.twig_log_blocks != 0) mark.twig_log = in.fixed<std::uint64_t>();
  const std::size_t pending = in.varint_up_to(kBlockSize);
  if (pending != 0) mark.pending = in.fixed<std::uint64_t>();
  for (std::size_t i = 1; i < pending && in.ok(); ++i) {
    std::string key = read_marked_key(in, mark.lower);
    if (key < mark.lower || key >= mark.upper) in.fail();
    mark.pending_keys.emplace(std::move(key), in.fixed<std::uint64_t>());
  }
  if (!in.ok() || mark.upper <= mark.lower || mark.open_bytes > kBlockSize) return in_.malformed();
  mark_ = std::move(mark);
  return true;
}

Result<const LeafMark*> LeafMarkReader::find(std::string_view lower) {
  while (mark_.upper <= lower) {
    const Result<bool> found = next();
    DELTALEAF_TRY(found);
    if (!*found) return nullptr;
  }
  return mark_.lower == lower ? &mark_ : nullptr;
}

}  // namespace deltaleaf::internal

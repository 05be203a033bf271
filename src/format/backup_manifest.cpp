#include "format/backup_manifest.h"

#include "base/errors.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

// No size reaches this, which keeps sums of them from overflowing.
constexpr std::uint64_t kMostBackupBytes = kMaxBlocks * kBlockSize;

void append_file_ref(std::string& to, const BackupFileRef& file) {
  append_varint(to, file.backup);
  if (!file.exists()) return;
  append_varint(to, file.number);
  append_varint(to, file.bytes);
  to.append(bytes_of(file.seed));
}

}  // namespace

Status write_backup_head(FrameWriter& out, const BackupHead& head) {
  const Geometry& geometry = head.geometry;
  std::string body(bytes_of(head.store_id));
  body.append(bytes_of(geometry.key_seed));
  for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
           head.id, head.time, geometry.page_size, geometry.log_blocks, geometry.max_key_size,
           static_cast<std::uint64_t>(geometry.compression), head.file_mode, head.has_operands}) {
    append_varint(body, field);
  }
  return out.write(FrameType::head, body);
}

Result<BackupHead> read_backup_head(FrameReader& in) {
  std::string body;
  DELTALEAF_TRY(in.read(FrameType::head, body));
  ByteReader fields(body);
  BackupHead head;
  Geometry& geometry = head.geometry;
  head.store_id = fields.fixed<std::uint64_t>();
  geometry.key_seed = fields.fixed<std::uint64_t>();
  head.id = fields.varint();
  head.time = fields.varint_up_to(kNever);
  geometry.page_size = fields.varint_up_to(UINT32_MAX);
  geometry.log_blocks = fields.varint_up_to(UINT32_MAX);
  geometry.max_key_size = fields.varint_up_to(UINT32_MAX);
  geometry.compression = Compression{fields.varint_up_to(std::uint8_t{UINT8_MAX})};
  head.file_mode = fields.varint_up_to(0777U);
  head.has_operands = fields.varint_up_to(1U) != 0;
  if (!fields.ok() || !fields.at_end() || !geometry.valid()) return in.malformed();
  return head;
}

std::vector<BackupFileRef> BackupPart::files() const {
  std::vector<BackupFileRef> all{marks};
  for (const BackupLayer& layer : layers) {
    all.push_back(layer.keys);
    if (layer.values.exists()) all.push_back(layer.values);
  }
  return all;
}

Status write_backup_part(FrameWriter& out, const BackupPart& part) {
  std::string item;
  append_counted(item, part.upper);
  item.append(bytes_of(part.digest));
  append_file_ref(item, part.marks);
  append_varint(item, part.layers.size());
  for (const BackupLayer& layer : part.layers) {
    append_file_ref(item, layer.keys);
    append_file_ref(item, layer.values);
    append_varint(item, layer.index_offset);
    append_varint(item, layer.weight);
  }
  return out.add_item(FrameType::parts, item);
}

BackupFileRef BackupPartReader::read_file(BackupFileRef::Holds holds) {
  ByteReader& in = in_.items();
  BackupFileRef file{.holds = holds, .backup = in.varint_up_to(id_)};
  if (!file.exists()) {
    if (holds != BackupFileRef::Holds::values) in.fail();
    return file;
  }
  file.number = in.varint();
  file.bytes = in.varint_up_to(kMostBackupBytes);
  file.seed = in.fixed<std::uint64_t>();
  return file;
}

Result<std::optional<BackupPart>> BackupPartReader::next() {
  const Result<bool> found = in_.find_item(FrameType::parts);
  DELTALEAF_TRY(found);
  if (*found == (reached_ == kEndOfKeys)) return in_.malformed();
  if (!*found) return std::nullopt;
  ByteReader& in = in_.items();
  BackupPart part{.lower = reached_, .upper = std::string(read_counted(in))};
  part.digest = in.fixed<std::uint64_t>();
  part.marks = read_file(BackupFileRef::Holds::marks);
  part.layers.resize(in.varint_up_to(kMostLayers));
  for (BackupLayer& layer : part.layers) {
    layer.keys = read_file(BackupFileRef::Holds::keys);
    layer.values = read_file(BackupFileRef::Holds::values);
    layer.index_offset = in.varint_up_to(layer.keys.bytes);
    layer.weight = in.varint_up_to(kMostBackupBytes);
  }
  if (!in.ok() || part.layers.empty() || part.upper <= part.lower || part.upper > kEndOfKeys) {
    return in_.malformed();
  }
  reached_ = part.upper;
  return part;
}

}  // namespace deltaleaf::internal

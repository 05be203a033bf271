#include "format/backup_frames.h"

#include "base/checksum.h"
#include "base/errors.h"
#include "format/codec.h"
#include "format/piece.h"

namespace deltaleaf::internal {
namespace {

constexpr std::string_view kBackupMagic = "DLBACKUP";
// A longer frame is stored as it is, so a reader takes no more memory than the bytes that it got.
constexpr std::size_t kMostCompressedFrame = 64 * kKiB;

struct [[gnu::packed]] BackupPrologue {
  std::uint64_t magic = load<std::uint64_t>(kBackupMagic.data());
  std::uint32_t version = kBackupVersion;
  std::uint64_t seed = 0;
  std::uint32_t checksum = 0;
};
static_assert(sizeof(BackupPrologue) == kBackupPrologueSize);

struct [[gnu::packed]] BackupFrameHeader {
  FrameType type{};
  Compression codec = Compression::none;
  std::uint32_t plain_size = 0;
  std::uint32_t stored_size = 0;
  std::uint64_t body_checksum = 0;
  std::uint32_t checksum = 0;
};
static_assert(sizeof(BackupFrameHeader) == 22);

// Of all that comes before its last field.
template <class Header>
std::uint32_t own_checksum(const Header& header, std::uint64_t seed) {
  return checksum32(bytes_of(header).substr(0, sizeof header - sizeof header.checksum), seed);
}

}  // namespace

Status FrameWriter::add_item(FrameType type, std::string_view item) {
  item_type_ = type;
  items_.append(item);
  return items_.size() < kUsualPieceSize ? Status{} : end_items();
}

Status FrameWriter::end_items() {
  if (items_.empty()) return {};
  Status written = write_frame(item_type_, items_);
  items_.clear();
  return written;
}

Status FrameWriter::write(FrameType type, std::string_view body) {
  DELTALEAF_TRY(end_items());
  return write_frame(type, body);
}

Status FrameWriter::write_frame(FrameType type, std::string_view body) {
  if (body.size() > UINT32_MAX) {
    return Error(ErrorCode::too_large, "a key has more than 4 GiB of operands; compact the store");
  }
  frame_.clear();
  if (offset_ == kBackupPrologueSize) {
    BackupPrologue prologue{.seed = seed_};
    prologue.checksum = own_checksum(prologue, 0);
    frame_ = bytes_of(prologue);
  }
  const std::size_t start = frame_.size() + sizeof(BackupFrameHeader);
  frame_.resize(start);
  BackupFrameHeader header{.type = type, .plain_size = static_cast<std::uint32_t>(body.size())};
  if (codec_ != Compression::none && body.size() > 1 && body.size() <= kMostCompressedFrame) {
    frame_.resize(start + body.size() - 1);
    frame_.resize(start + compress(codec_, body, std::span(frame_).subspan(start)));
  }
  if (frame_.size() == start) {
    frame_.append(body);
  } else {
    header.codec = codec_;
  }
  header.stored_size = static_cast<std::uint32_t>(frame_.size() - start);
  header.body_checksum = checksum64(after(frame_, start), seed_ + offset_);
  header.checksum = own_checksum(header, seed_ + offset_);
  store(frame_.data() + start - sizeof header, header);
  offset_ += sizeof header + header.stored_size;
  return sink_(frame_);
}

Result<bool> FrameReader::find_item(FrameType type) {
  while (!has_ended_ && items_.at_end()) {
    const Result<FrameType> found = read_any(body_);
    DELTALEAF_TRY(found);
    if (*found != type && *found != FrameType::end) return malformed();
    items_ = ByteReader(body_);
    has_ended_ = *found == FrameType::end;
    DELTALEAF_TRY(has_ended_ ? check_nothing_follows() : Status{});
  }
  return !has_ended_;
}

Status FrameReader::read(FrameType type, std::string& body) {
  const Result<FrameType> found = read_any(body);
  DELTALEAF_TRY(found);
  return *found == type ? Status{} : malformed();
}

Status FrameReader::check_prologue() {
  std::string bytes;
  const Status filled = fill(0, kBackupPrologueSize, bytes);
  if (bytes.starts_with("DELTALF\n")) {
    return Error(ErrorCode::corruption,
                 name_ + " is a store's own file, which opens as it is and needs no restore");
  }
  if (!bytes.starts_with(kBackupMagic.substr(0, bytes.size()))) {
    return Error(ErrorCode::corruption, name_ + " is no deltaleaf backup, or its start is damaged" +
                                            ": it starts with " + quoted(bytes.substr(0, 8)));
  }
  DELTALEAF_TRY(filled);
  const auto prologue = load<BackupPrologue>(bytes.data());
  if (prologue.checksum != own_checksum(prologue, 0)) {
    return Error(ErrorCode::corruption, name_ + " is damaged: its start fails its checksum");
  }
  if (prologue.version != kBackupVersion) {
    return Error(ErrorCode::unsupported_format,
                 name_ + " has backup format version " + std::to_string(prologue.version) +
                     ", and this release knows only version " + std::to_string(kBackupVersion));
  }
  const std::uint64_t seed = prologue.seed;
  if (seed_.value_or(seed) != seed) {
    return Error(ErrorCode::corruption,
                 name_ + " is not the file that the backup wrote under that name");
  }
  seed_ = seed;
  has_begun_ = true;
  return {};
}

Result<FrameType> FrameReader::read_any(std::string& body) {
  DELTALEAF_TRY(has_begun_ ? Status{} : check_prologue());
  last_frame_ = offset_;
  const std::uint64_t seed = *seed_ + offset_;
  DELTALEAF_TRY(fill(offset_, sizeof(BackupFrameHeader), body));
  const auto header = load<BackupFrameHeader>(body.data());
  if (header.checksum != own_checksum(header, seed)) return damaged("fails its checksum");
  const bool is_plain = header.codec == Compression::none;
  if (header.codec > Compression::lz4 ||
      (is_plain
           ? header.stored_size != header.plain_size
           : header.stored_size >= header.plain_size || header.plain_size > kMostCompressedFrame)) {
    return malformed();
  }
  if (!is_available(header.codec)) {
    return Error(ErrorCode::unsupported_format, name_ + " needs " +
                                                    std::string(to_string(header.codec)) +
                                                    ", and this build of deltaleaf has no codecs");
  }
  std::string compressed;
  std::string& stored = is_plain ? body : compressed;
  DELTALEAF_TRY(fill(offset_ + sizeof header, header.stored_size, stored));
  if (checksum64(stored, seed) != header.body_checksum) return damaged("fails its checksum");
  offset_ += sizeof header + header.stored_size;
  if (!is_plain) {
    body.resize(header.plain_size);
    if (!decompress(header.codec, stored, body)) return damaged("does not decompress");
  }
  return FrameType{header.type};
}

// `bytes` grows only as they come, and has those that came if it fails.
Status FrameReader::fill(std::uint64_t offset, std::size_t size, std::string& bytes) {
  bytes.clear();
  for (std::size_t done = 0; done < size;) {
    if (done == bytes.size()) bytes.resize(std::min(size, 2 * done + kMostCompressedFrame));
    const Result<std::size_t> count = source_(offset + done, std::span(bytes).subspan(done));
    if (count && *count != 0) {
      done += *count;
      continue;
    }
    bytes.resize(done);
    DELTALEAF_TRY(count);
    const std::uint64_t end = offset + done;
    return Error(ErrorCode::corruption,
                 name_ + (end == 0 ? " is empty" : " is cut short at byte " + std::to_string(end)));
  }
  return {};
}

Status FrameReader::check_nothing_follows() {
  char more = 0;
  const Result<std::size_t> count = source_(offset_, {&more, 1});
  if (!count || *count == 0) return count.status();
  return Error(ErrorCode::corruption,
               name_ + " goes on past its end, at byte " + std::to_string(offset_));
}

Error FrameReader::damaged(std::string_view problem) const {
  return {ErrorCode::corruption, name_ + " is damaged: the frame at byte " +
                                     std::to_string(last_frame_) + " " + std::string(problem)};
}

}  // namespace deltaleaf::internal

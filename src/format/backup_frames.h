#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "deltaleaf/compression.h"
#include "deltaleaf/status.h"

// A backup's stream, and each of its files, is a prologue and then frames. A frame's checksums
// depend on its place and on a seed that is the file's own, so one from anywhere else fails.

namespace deltaleaf::internal {

inline constexpr std::uint32_t kBackupVersion = 1;
inline constexpr std::size_t kBackupPrologueSize = 24;

enum class FrameType : std::uint8_t { head = 1, records, value, marks, parts, end };

inline void append_varint(std::string& to, std::uint64_t value) {
  const std::size_t end = to.size();
  to.resize(end + varint_size(value));
  store_varint(to.data() + end, value);
}

/// A varint length, and the bytes.
inline void append_counted(std::string& to, std::string_view bytes) {
  append_varint(to, bytes.size());
  to.append(bytes);
}
inline std::string_view read_counted(ByteReader& in) { return in.bytes(in.varint()); }

class FrameWriter {
 public:
  using Sink = std::function<Status(std::string_view)>;

  FrameWriter(Sink sink, std::uint64_t seed, Compression codec)
      : sink_(std::move(sink)), seed_(seed), codec_(codec) {}

  /// Small items share a frame, and none spans two. All those in a row have one type.
  Status add_item(FrameType type, std::string_view item);
  /// Whether the next item is the first of its frame.
  [[nodiscard]] bool starts_frame() const { return items_.empty(); }
  Status end_items();
  /// A frame of its own, after the items so far.
  Status write(FrameType type, std::string_view body);

  /// Where the next frame starts.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  Status write_frame(FrameType type, std::string_view body);

  const Sink sink_;
  const std::uint64_t seed_;
  const Compression codec_;
  std::uint64_t offset_ = kBackupPrologueSize;
  FrameType item_type_ = FrameType::records;
  std::string items_;
  std::string frame_;
};

/// Reads untrusted frames. Its errors name the file and the place.
class FrameReader {
 public:
  /// Returns 0 only at the end. Unless the reader is made to seek, the offsets follow on.
  using Source = std::function<Result<std::size_t>(std::uint64_t offset, std::span<char>)>;

  /// With a `seed`, any other file is refused.
  FrameReader(Source source, std::string name, std::optional<std::uint64_t> seed = {})
      : source_(std::move(source)), name_(std::move(name)), seed_(seed) {}
  FrameReader(const FrameReader&) = delete;
  FrameReader& operator=(const FrameReader&) = delete;

  /// True if items() is at an item. False at the end frame, whose body items() then has, and after
  /// which the source must end.
  Result<bool> find_item(FrameType type);
  ByteReader& items() { return items_; }
  /// Reads the next frame, which must have this type. It leaves items() alone.
  Status read(FrameType type, std::string& body);

  /// Where the next frame starts.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  void seek(std::uint64_t offset) { offset_ = offset; }

  [[nodiscard]] const std::string& name() const { return name_; }
  /// For a frame that has passed its checksum, and makes no sense.
  [[nodiscard]] Error malformed() const { return damaged("is malformed"); }

 private:
  Status check_prologue();
  Result<FrameType> read_any(std::string& body);
  Status fill(std::uint64_t offset, std::size_t size, std::string& bytes);
  Status check_nothing_follows();
  [[nodiscard]] Error damaged(std::string_view problem) const;

  const Source source_;
  const std::string name_;
  std::optional<std::uint64_t> seed_;
  bool has_begun_ = false;
  bool has_ended_ = false;
  std::uint64_t offset_ = kBackupPrologueSize;
  std::uint64_t last_frame_ = 0;
  std::string body_;
  ByteReader items_{{}};
};

}  // namespace deltaleaf::internal

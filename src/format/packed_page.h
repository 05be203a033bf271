#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "format/page.h"
#include "format/piece.h"

// A packed page is a few frames without gaps between them. Each is a seal and one piece.

namespace deltaleaf::internal {

/// Encodes one packed page. What a frame takes shows only once it is compressed, so each is tried
/// before it is kept. `Records` gives whole keys, which stay in place until finish().
class PackedPageWriter {
 public:
  /// `page` has Geometry::page_blocks(), and `scratch` room for the longest frame's records.
  PackedPageWriter(Compression codec, std::span<char> page, std::span<char> scratch)
      : page_(page), scratch_(scratch), ref_{.compression = codec} {}

  /// Of the frames that it has kept.
  [[nodiscard]] std::size_t bytes() const { return shape_.bytes(); }
  [[nodiscard]] std::size_t frames() const { return shape_.frames; }
  [[nodiscard]] std::size_t records() const { return ref_.page_records; }

  /// What bytes() would be with a frame of the next records, up to the one at `end`.
  template <class Records>
  std::size_t try_frame(const Records& all, std::size_t end) {
    RecordWriter writer({});
    char* to = scratch_.data();
    for (std::size_t i = records(); i < end; ++i) to = writer.write(to, all[i]);
    return pack_frame({scratch_.data(), to});
  }

  /// Keeps the frame that was last tried.
  template <class Records>
  void keep_frame(const Records& all, std::size_t end) {
    for (std::size_t i = records(); i < end; ++i) {
      const Record record = all[i];
      ref_.weight += static_cast<std::uint16_t>(record.weight());
      account_.add(record, 0);
    }
    end_frame(all[records()].key, all[end - 1].key);
    ref_.page_records = static_cast<std::uint16_t>(end);
  }

  /// Seals the frames, and pads the last block with zeros (I5). The extent is yet to be set.
  LeafRef finish(std::size_t log_room);

 private:
  std::size_t pack_frame(std::string_view plain);
  void end_frame(std::string_view first_key, std::string_view last_key);

  std::span<char> page_;
  std::span<char> scratch_;
  LeafRef ref_;
  PackedLeaf shape_;
  LeafAccount account_;
  std::size_t tried_plain_ = 0;
  std::size_t tried_end_ = 0;
  std::string_view first_key_;
  std::string_view last_key_;
  std::array<FrameEdge, kMaxPackedFrames - 1> edges_;
};

/// The piece of the frame with this index, if it passes its checksum.
std::optional<std::string_view> open_packed_frame(std::string_view frame, std::size_t index,
                                                  const LeafRef& ref);

}  // namespace deltaleaf::internal

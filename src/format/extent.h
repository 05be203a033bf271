#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/status.h"
#include "format/child_ref.h"
#include "format/piece.h"
#include "format/record.h"
#include "format/steps.h"

namespace deltaleaf::internal {

/// Every log block but the first starts with the length and checksum of the one before.
inline constexpr std::size_t kLogLinkSize = 6;

/// The blocks of a leaf that one read takes: some of its page's, and then all of its log or none.
struct ExtentPart {
  LeafRef leaf;
  /// Counted from the start of the extent.
  std::size_t first = 0;
  std::size_t end = 0;
  /// The frames of a packed page that are worth decoding.
  std::size_t first_frame = 0;
  std::size_t end_frame = 0;

  static ExtentPart whole(const LeafRef& leaf) {
    return {leaf, 0, leaf.blocks_in_use(), 0, leaf.frame_places()};
  }
  /// The frame places from `first` up to `end`.
  static ExtentPart of_frames(const LeafRef& leaf, std::size_t first, std::size_t end);
  static ExtentPart of_log(const LeafRef& leaf) {
    return {leaf, leaf.page_blocks, leaf.blocks_in_use(), leaf.frame_places(), leaf.frame_places()};
  }
  /// Where the page has `key`, if it does.
  static ExtentPart of_page_with(const LeafRef& leaf, std::string_view key);
  /// That, and the log unless the reference rules it out.
  static ExtentPart with_key(const LeafRef& leaf, std::string_view key);

  [[nodiscard]] Address start() const { return leaf.extent + first; }
  [[nodiscard]] std::size_t bytes() const { return (end - first) * kBlockSize; }
  /// `other` is of the same leaf.
  void include(const ExtentPart& other) {
    first = std::min(first, other.first);
    end = std::max(end, other.end);
    first_frame = std::min(first_frame, other.first_frame);
    end_frame = std::max(end_frame, other.end_frame);
  }
};

/// The records of such a part, block by block, in bytes that have passed their checksums (I4). All
/// of a frame's count as its first block's. A packed page has its frames in place of blocks.
struct ExtentImage {
  Address address = Address::none;
  std::array<std::string_view, kMaxPageBlocks + kMaxLongLogBlocks> blocks{};
  std::size_t page_blocks = 0;
  std::size_t log_blocks = 0;

  [[nodiscard]] std::span<const std::string_view> page() const {
    return {blocks.data(), page_blocks};
  }
  /// Oldest first.
  [[nodiscard]] std::span<const std::string_view> log() const {
    return {blocks.data() + page_blocks, log_blocks};
  }
};

/// `bytes` start with the part's blocks. A packed leaf is decoded into `scratch`, which needs as
/// many bytes as it weighs.
Result<ExtentImage> open_extent(std::string_view bytes, const ExtentPart& part,
                                std::span<char> scratch = {});
/// The bytes in use in one of the leaf's log blocks. `log` is all of them, and has been opened.
std::size_t log_block_length(std::string_view log, const LeafRef& ref, std::size_t index);

/// The newest record for `key`, which may be a remove. It sorts nothing, so it suits a leaf that is
/// read for one key. Open deltas come as one record with what they lie on, in `stack`.
Result<std::optional<Record>> find_in_extent(const ExtentImage& image, std::string_view key,
                                             StepStack& stack);

/// Checks that `ref` leads a lookup to each key of the page and the log. `image` is the whole
/// leaf's.
Status check_lookups(const ExtentImage& image, const LeafRef& ref);

/// Checks an open log block that was read in order to append to it.
Status check_open_block(std::string_view block, const LeafRef& ref);

/// Counts the log blocks that a series of deltas would take, starting with a fresh one.
class LogSizer {
 public:
  explicit LogSizer(std::string_view prefix) : writer_(prefix) {}

  void add(const Record& delta) {
    std::size_t size = writer_.skip(delta);
    bytes_ += size;
    if (block_bytes_ + size > kBlockSize) {
      writer_.restart();
      size = writer_.skip(delta);
      block_bytes_ = kLogLinkSize;
      ++blocks_;
    }
    block_bytes_ += size;
  }

  /// If they all went into one block.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t blocks() const { return blocks_; }

 private:
  RecordWriter writer_;
  std::size_t bytes_ = 0;
  std::size_t block_bytes_ = kLogLinkSize;
  std::size_t blocks_ = 1;
};

/// Encodes deltas for a packed leaf's log, in pieces that each fit a block. None may be large.
template <class Deltas>
std::vector<std::string> pack_for_log(Compression codec, std::string_view prefix,
                                      const Deltas& deltas) {
  constexpr std::size_t kCapacity = kBlockSize - kLogLinkSize;
  std::vector<std::string> pieces;
  std::string plain;
  std::size_t limit = kUsualPieceSize;
  for (std::size_t first = 0; first < deltas.size();) {
    RecordWriter writer(prefix);
    plain.clear();
    std::size_t end = first;
    do {
      const std::size_t used = plain.size();
      plain.resize(used + writer.size(deltas[end]));
      writer.write(&plain[used], deltas[end]);
      ++end;
    } while (end < deltas.size() && plain.size() + writer.size(deltas[end]) <= limit);
    std::string piece(kPieceHeaderSize + plain.size(), '\0');
    piece.resize(static_cast<std::size_t>(store_piece(codec, plain, piece.data()) - piece.data()));
    if (piece.size() > kCapacity && end > first + 1) {
      limit = plain.size() * (kCapacity - kCapacity / 32) / piece.size();
      continue;
    }
    pieces.push_back(std::move(piece));
    first = end;
  }
  return pieces;
}

/// Appends deltas to a leaf's log, and keeps its reference in step.
class LogAppender {
 public:
  /// With `continue_open`, `blocks` holds the open block, checked, whose referenced bytes stay as
  /// they are (I1). Otherwise it has room for LogSizer::blocks() fresh ones.
  LogAppender(const LeafRef& ref, std::span<char> blocks, bool continue_open,
              std::string_view prefix);

  void add(const Record& delta);
  /// For a packed leaf, in place of add(): the pieces, and each delta that is in them.
  void add_piece(std::string_view piece);
  void count(const Record& delta);
  /// Pads with zeros (I5), and returns the new reference.
  LeafRef finish();

 private:
  void start_block();
  void move_on_unless_room(std::size_t bytes);
  void end_block();

  LeafRef ref_;
  LeafAccount account_;
  RecordWriter writer_;
  char* block_;
  char* end_;
};

}  // namespace deltaleaf::internal

#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "format/child_ref.h"
#include "format/record.h"

// A page is a series of frames. Each has whole records and its own checksum, so one can be read
// alone. A frame is one block, unless long records would leave much of that empty.

namespace deltaleaf::internal {

/// A frame starts with the length of its records, and their seal.
inline constexpr std::size_t kPageHeaderSize = 6;

/// The blocks of a frame, and how much of them is taken.
struct FrameFill {
  std::size_t capacity = kBlockSize;
  std::size_t bytes = kPageHeaderSize;

  [[nodiscard]] std::size_t unused() const { return capacity - bytes; }
  /// For a record that does not fit: whether the frame ends, or takes another block.
  [[nodiscard]] bool is_full_enough() const { return 8 * unused() <= capacity; }
};

/// How much of a page a record takes: its bytes, or its part of the page's weight if that is more.
class PageShare {
 public:
  explicit PageShare(std::size_t page_size)
      : per_weight_(divide_up(page_size * kScale, std::min(2 * page_size, kMaxPageWeight))) {}

  std::size_t operator()(std::size_t encoded_size, std::size_t weight) const {
    return std::max(encoded_size, divide_up(weight * per_weight_, kScale));
  }

 private:
  static constexpr std::size_t kScale = 64;

  std::size_t per_weight_;
};

/// Adds up what records would take of one endless page, with the ends of frames that they skip.
class PageSizer {
 public:
  PageSizer(std::size_t page_size, std::string_view prefix)
      : share_of_(page_size), writer_(prefix) {}

  void add(const Record& record) {
    std::size_t size = writer_.skip(record);
    if (size > frame_.unused()) [[unlikely]] {
      if (frame_.is_full_enough()) {
        total_ += frame_.unused() + kPageHeaderSize;
        frame_ = {};
        writer_.restart();
        size = writer_.skip(record);
      } else {
        frame_.capacity += kBlockSize;
      }
    }
    frame_.bytes += size;
    const std::size_t share = share_of_(size, writer_.prefix().size() + record.weight());
    total_ += share;
    largest_ = std::max(largest_, share);
    longest_key_ = std::max(longest_key_, record.key.size());
  }

  /// The records fit a page of this size.
  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] std::size_t largest() const { return largest_; }
  [[nodiscard]] std::size_t longest_key() const { return longest_key_; }

 private:
  PageShare share_of_;
  RecordWriter writer_;
  FrameFill frame_;
  std::size_t total_ = kPageHeaderSize;
  std::size_t largest_ = 0;
  std::size_t longest_key_ = 0;
};

/// The keys on both sides of the start of a frame.
struct FrameEdge {
  std::string_view before;
  std::string_view after;
};

/// Gives `ref` the heads that lead a lookup to its frame. There is an edge for each of its frame
/// places but the first. The keys lack a prefix of this size.
void choose_block_heads(LeafRef& ref, std::size_t prefix_size, std::string_view first_key,
                        std::string_view last_key, std::span<const FrameEdge> edges);

/// Encodes one page. The keys lack `prefix`, and stay in place until finish().
class PageWriter {
 public:
  PageWriter(std::span<char> page, std::string_view prefix)
      : page_(page), share_of_(page.size()), frame_start_(page.data()), writer_(prefix) {}

  /// What PageSizer::total() would be.
  [[nodiscard]] std::size_t share() const { return share_; }
  [[nodiscard]] std::string_view last_key() const { return last_key_; }

  /// False if the record does not fit.
  bool add(const Record& record) {
    const std::size_t weight = writer_.prefix().size() + record.weight();
    std::size_t size = writer_.size(record);
    if (size > frame_.unused()) [[unlikely]] {
      if (!make_room(record, weight)) return false;
      size = writer_.size(record);
    }
    const std::size_t share = share_of_(size, weight);
    if (share_ + share > page_.size()) return false;
    share_ += share;
    writer_.write(frame_start_ + frame_.bytes, record);
    frame_.bytes += size;
    if (ref_.page_records++ == 0) first_key_ = record.key;
    last_key_ = record.key;
    ref_.weight += static_cast<std::uint16_t>(weight);
    account_.add(record, writer_.prefix().size());
    return true;
  }

  /// Seals the blocks in use, and pads them with zeros (I5).
  LeafRef finish(Address extent);
  /// Those blocks.
  [[nodiscard]] std::span<char> blocks() const {
    return page_.first(ref_.page_blocks * kBlockSize);
  }

 private:
  bool make_room(const Record& record, std::size_t weight);
  void end_frame();

  std::span<char> page_;
  PageShare share_of_;
  char* frame_start_;
  FrameFill frame_;
  RecordWriter writer_;
  std::size_t share_ = kPageHeaderSize;
  std::string_view first_key_;
  std::string_view last_key_;
  std::array<FrameEdge, kMaxPageBlocks - 1> edges_;
  LeafRef ref_;
  LeafAccount account_;
};

/// Walks the untrusted records of a page's frames, and spells out the keys.
class PageReader {
 public:
  /// It lies apart, or every byte copied into it would force the reader out of its registers.
  using KeyBuffer = std::array<char, kMaxStoredKeySize>;

  PageReader(std::span<const std::string_view> blocks, KeyBuffer& key)
      : blocks_(blocks), in_({}), key_(key) {}

  /// False at the end, and at a record that is malformed or out of order: ok() tells which.
  bool next(CodedRecord& coded) {
    if (in_.next(coded)) [[likely]] {
      // Within a frame keys share all that they can, so the first new byte decides their order.
      ordered_ = !coded.rest.empty() &&
                 (coded.shared == key_size_ || static_cast<unsigned char>(coded.rest[0]) >
                                                   static_cast<unsigned char>(key_[coded.shared]));
    } else {
      while (!blocks_.empty() && blocks_.front().empty()) blocks_ = blocks_.subspan(1);
      if (!in_.ok() || blocks_.empty()) return false;
      in_ = RecordReader(blocks_.front());
      blocks_ = blocks_.subspan(1);
      ordered_ = in_.next(coded) && compare(key(), coded.rest) < 0;
    }
    ordered_ = ordered_ && coded.kind != Kind::remove;
    if (!ordered_) return false;
    copy_bytes(key_.data() + coded.shared, coded.rest);
    key_size_ = coded.key_size();
    return true;
  }

  /// The last record's. It lasts until the next.
  [[nodiscard]] std::string_view key() const { return {key_.data(), key_size_}; }
  [[nodiscard]] bool ok() const { return ordered_ && in_.ok(); }

 private:
  std::span<const std::string_view> blocks_;
  RecordReader in_;
  KeyBuffer& key_;
  std::size_t key_size_ = 0;
  bool ordered_ = true;
};

/// The records of the frame that starts at the page's block `index`, if it passes its checksum.
std::optional<std::string_view> open_page_frame(std::string_view frame, std::size_t index,
                                                const LeafRef& ref);

/// Frame places from `first` to `last`, both included.
struct PageBlocks {
  std::size_t first = 0;
  std::size_t last = 0;
};
/// Where `key` is, if the page has it. That is mostly one frame.
PageBlocks blocks_with_key(const LeafRef& ref, std::string_view key);

}  // namespace deltaleaf::internal

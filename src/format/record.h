#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/types.h"
#include "format/geometry.h"

namespace deltaleaf::internal {

enum class Kind : std::uint8_t {
  /// The value is a series of steps: for all that the other kinds cannot say.
  steps = 0,
  put = 1,
  remove = 2,
  /// The value is an encoded LargeValueRef.
  put_large = 3,
};

/// An entry of a page, or a delta.
struct Record {
  std::string_view key;
  std::string_view value;
  Kind kind = Kind::put;

  [[nodiscard]] std::size_t weight() const { return key.size() + value.size() + kRecordOverhead; }
};

/// A length and a Kind in one varint.
constexpr std::uint64_t make_tag(std::size_t length, Kind kind) {
  return length << 2 | static_cast<std::uint64_t>(kind);
}
constexpr Kind kind_of_tag(std::uint64_t tag) { return static_cast<Kind>(tag & 3); }
constexpr std::size_t length_of_tag(std::uint64_t tag) { return tag >> 2; }

struct LargeValueRef {
  static constexpr unsigned kCodecShift = 62;

  /// The first block. For a value in pieces, above that the count of its blocks and its codec.
  std::uint64_t place = 0;
  /// These two are of the value as the program gave it.
  std::uint32_t size = 0;
  std::uint32_t checksum = 0;

  static std::uint64_t place_of(Run run, Compression codec) {
    if (codec == Compression::none) return number(run.start);
    return number(run.start) + run.blocks * kMaxBlocks +
           (static_cast<std::uint64_t>(codec) << kCodecShift);
  }
  [[nodiscard]] Address address() const { return Address{place % kMaxBlocks}; }
  [[nodiscard]] Compression codec() const { return static_cast<Compression>(place >> kCodecShift); }
  [[nodiscard]] std::uint64_t packed_blocks() const {
    return place % (std::uint64_t{1} << kCodecShift) / kMaxBlocks;
  }
  [[nodiscard]] Run run() const {
    return {address(), codec() == Compression::none ? blocks_for(size) : packed_blocks()};
  }
  [[nodiscard]] std::string_view encoded() const { return bytes_of(*this); }
  /// `value` belongs to a record that passed value_suits().
  static LargeValueRef decode(std::string_view value) { return load<LargeValueRef>(value.data()); }
};
static_assert(sizeof(LargeValueRef) == 16);

/// Whether they are well formed, and may stand in a page or a log.
bool steps_suit(std::string_view steps);

inline bool value_suits(Kind kind, std::string_view value) {
  if (kind == Kind::put) [[likely]] {
    return value.size() <= kMaxInlineValueSize;
  }
  if (kind == Kind::remove) return value.empty();
  if (kind == Kind::steps) return value.size() <= kMaxInlineValueSize && steps_suit(value);
  if (value.size() != sizeof(LargeValueRef)) return false;
  const LargeValueRef large = LargeValueRef::decode(value);
  return large.address() != Address::none && large.codec() <= Compression::lz4 &&
         (large.codec() == Compression::none) == (large.packed_blocks() == 0) &&
         large.packed_blocks() <= 2 * blocks_for(large.size) && large.size != 0 &&
         large.size <= kMaxValueSize;
}

/// Front-codes records for a page or a log block. The keys that it is given lack `prefix`, which
/// they all share, and each must stay in place until the next has been written.
class RecordWriter {
 public:
  explicit RecordWriter(std::string_view prefix) : prefix_(prefix) {}

  [[nodiscard]] std::string_view prefix() const { return prefix_; }
  /// The next record carries its whole key.
  void restart() { has_previous_ = false; }

  /// The bytes that write() would take now.
  [[nodiscard]] std::size_t size(const Record& record) const {
    const std::size_t shared = shared_bytes(record);
    const std::size_t rest = prefix_.size() + record.key.size() - shared;
    return varint_size(make_tag(rest, record.kind)) + varint_size(shared) +
           varint_size(record.value.size()) + rest + record.value.size();
  }

  /// Moves on as write() does, and returns the size.
  std::size_t skip(const Record& record) {
    const std::size_t bytes = size(record);
    previous_ = record.key;
    has_previous_ = true;
    return bytes;
  }

  char* write(char* to, const Record& record) {
    const std::size_t shared = shared_bytes(record);
    to = store_varint(to, make_tag(prefix_.size() + record.key.size() - shared, record.kind));
    to = store_varint(to, shared);
    to = store_varint(to, record.value.size());
    if (has_previous_) {
      to = copy_bytes(to, after(record.key, shared - prefix_.size()));
    } else {
      to = copy_bytes(copy_bytes(to, prefix_), record.key);
    }
    previous_ = record.key;
    has_previous_ = true;
    return copy_bytes(to, record.value);
  }

 private:
  [[nodiscard]] std::size_t shared_bytes(const Record& record) const {
    return has_previous_ ? prefix_.size() + common_prefix(previous_, record.key) : 0;
  }

  std::string_view prefix_;
  std::string_view previous_;
  bool has_previous_ = false;
};

/// A record as it is stored: its key is the first `shared` bytes of the one before, then `rest`.
struct CodedRecord {
  std::size_t shared = 0;
  std::string_view rest;
  std::string_view value;
  Kind kind = Kind::put;

  [[nodiscard]] std::size_t key_size() const { return shared + rest.size(); }
};

/// Walks untrusted front-coded records.
class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : in_(bytes) {}

  /// False at the end, and at a malformed record: ok() tells which.
  bool next(CodedRecord& record) {
    if (in_.at_end()) return false;
    const std::uint64_t tag = in_.varint();
    record.kind = kind_of_tag(tag);
    record.shared = in_.varint();
    const std::uint64_t value_size = in_.varint();
    record.rest = in_.bytes(length_of_tag(tag));
    record.value = in_.bytes(value_size);
    if (record.shared > key_size_ || record.key_size() > kMaxStoredKeySize ||
        !value_suits(record.kind, record.value)) [[unlikely]] {
      in_.fail();
    }
    key_size_ = record.key_size();
    return in_.ok();
  }

  [[nodiscard]] bool ok() const { return in_.ok(); }

 private:
  ByteReader in_;
  std::size_t key_size_ = 0;
};

/// A RecordReader that spells out the keys. Each lasts until the next call.
class KeyedRecordReader {
 public:
  explicit KeyedRecordReader(std::string_view bytes) : in_(bytes) {}

  bool next(Record& record) {
    CodedRecord coded;
    if (!in_.next(coded)) return false;
    copy_bytes(key_.data() + coded.shared, coded.rest);
    record = {{key_.data(), coded.key_size()}, coded.value, coded.kind};
    return true;
  }

  [[nodiscard]] bool ok() const { return in_.ok(); }

 private:
  RecordReader in_;
  std::array<char, kMaxStoredKeySize> key_;
};

}  // namespace deltaleaf::internal

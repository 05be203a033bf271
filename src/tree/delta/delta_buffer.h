#pragma once

#include <atomic>
#include <cstdint>

#include "base/bytes.h"
#include "base/prefetch.h"
#include "format/record.h"
#include "memory/pool.h"

namespace deltaleaf::internal {

/// Pending deltas in the order of their commits, packed into a chain of chunks. One thread at a
/// time appends, and any thread may read meanwhile. A delta takes its bytes and about four more.
class DeltaBuffer {
 public:
  struct Chunk : Pooled {
    std::atomic<Chunk*> next{nullptr};
    /// Of the first delta. The others store their distance from it.
    Sequence base = Sequence::none;
    std::atomic<std::uint32_t> used{0};
    std::uint32_t capacity = 0;

    [[nodiscard]] const char* data() const { return reinterpret_cast<const char*>(this + 1); }
  };
  static constexpr std::size_t kMaxChunkSize = 16 * kKiB;

  struct Delta {
    Record record;
    Sequence sequence = Sequence::none;
  };

  /// Reads from the start, or from a chunk. It may be called again after more has been appended.
  class Reader {
   public:
    explicit Reader(const DeltaBuffer& buffer, const Chunk* first = nullptr)
        : buffer_(&buffer), chunk_(first) {}

    /// The next delta, if there is one yet. It stays the next until advance().
    bool peek(Delta& delta) {
      if (offset_ == used_ && !find_more()) return false;
      delta = decode(*chunk_, offset_);
      return true;
    }
    void advance(const Delta& delta) {
      offset_ = static_cast<std::size_t>(delta.record.value.data() + delta.record.value.size() -
                                         chunk_->data());
    }
    /// Passes the deltas up to `sequence`.
    void skip_through(Sequence sequence);

    /// Where the delta that peek() gave lies.
    [[nodiscard]] const Chunk* chunk() const { return chunk_; }
    [[nodiscard]] std::size_t offset() const { return offset_; }

   private:
    bool find_more();

    const DeltaBuffer* buffer_;
    const Chunk* chunk_ = nullptr;
    std::size_t offset_ = 0;
    std::size_t used_ = 0;
  };

  DeltaBuffer() = default;
  DeltaBuffer(const DeltaBuffer&) = delete;
  DeltaBuffer& operator=(const DeltaBuffer&) = delete;
  ~DeltaBuffer();

  /// Returns the memory that it newly took, mostly 0.
  std::size_t append(Pool& pool, Sequence sequence, const Record& record) {
    const std::uint64_t tag = make_tag(record.key.size(), record.kind);
    const std::size_t size = varint_size(tag) + varint_size(record.value.size()) +
                             record.key.size() + record.value.size();
    std::size_t taken = 0;
    if (size + varint_size(number(sequence) - number(base_)) > room_) [[unlikely]] {
      taken = add_chunk(pool, sequence, size);
    }
    char* const start = end_.load(std::memory_order_relaxed);
    char* to = store_varint(start, tag);
    to = store_varint(to, record.value.size());
    to = store_varint(to, number(sequence) - number(base_));
    to = copy_bytes(copy_bytes(to, record.key), record.value);
    room_ -= static_cast<std::size_t>(to - start);
    end_.store(to, std::memory_order_relaxed);
    Chunk& last = *last_.load(std::memory_order_relaxed);
    last.used.store(static_cast<std::uint32_t>(to - last.data()), std::memory_order_release);
    ++count_;
    return taken;
  }
  /// Fetches the memory that an append of about this size will write. Any thread may call it.
  void expect_append(std::size_t bytes) const {
    constexpr std::size_t kMostBytes = 4 * kCacheLine;
    prefetch_to_write(&last_);
    prefetch_to_write(&count_);
    const char* const end = end_.load(std::memory_order_relaxed);
    if (end == nullptr) return;
    prefetch_to_write(last_.load(std::memory_order_relaxed));
    for (std::size_t offset = 0; offset < std::min(bytes, kMostBytes) + kCacheLine;
         offset += kCacheLine) {
      prefetch_to_write(end + offset);
    }
  }

  /// The same encoding in memory of its own, for a delta of any size.
  static Buffer encode_alone(Pool& pool, const Record& record);

  static Record record_at(const char* delta) {
    std::uint64_t distance = 0;
    return decode(delta, distance);
  }
  static Delta decode(const Chunk& chunk, std::size_t offset) {
    std::uint64_t distance = 0;
    const Record record = decode(chunk.data() + offset, distance);
    return {record, chunk.base + distance};
  }

  [[nodiscard]] bool empty() const { return first_.load(std::memory_order_acquire) == nullptr; }
  /// Requires a delta.
  [[nodiscard]] Sequence oldest() const { return first_.load(std::memory_order_acquire)->base; }

  // These are for the thread that may append.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  /// About how many of bytes() hold deltas up to `sequence`.
  [[nodiscard]] std::size_t bytes_through(Sequence sequence) const;

 private:
  static Record decode(const char* from, std::uint64_t& distance) {
    const std::uint64_t tag = load_trusted_varint(from);
    const std::uint64_t value_size = load_trusted_varint(from);
    distance = load_trusted_varint(from);
    return {{from, length_of_tag(tag)}, {from + length_of_tag(tag), value_size}, kind_of_tag(tag)};
  }
  std::size_t add_chunk(Pool& pool, Sequence base, std::size_t delta_size);

  std::atomic<Chunk*> first_{nullptr};
  std::atomic<Chunk*> last_{nullptr};
  // Copies of what the last chunk knows, so that an append need not read it.
  Sequence base_ = Sequence::none;
  std::atomic<char*> end_{nullptr};
  std::size_t room_ = 0;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
};

}  // namespace deltaleaf::internal

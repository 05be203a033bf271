#include "tree/delta/delta_buffer.h"

#include <algorithm>

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kChunkOverhead = sizeof(DeltaBuffer::Chunk) + Pool::kOverhead;

// Small chunks waste more on headers, and large ones on the last one's unused part. A few fixed
// sizes let the pool reuse its holes.
std::size_t chunk_capacity(std::size_t buffer_bytes, std::size_t delta_size) {
  std::size_t size = 256;
  while (size < kBlockSize && size * size < 64 * buffer_bytes) size *= 2;
  const std::size_t with_sequence = delta_size + 3;
  if (with_sequence * 8 <= size) return size - kChunkOverhead;
  // Here the end that no delta fits in would be much of the chunk, so make it a whole number.
  return divide_up(size, with_sequence) * with_sequence;
}

}  // namespace

DeltaBuffer::~DeltaBuffer() {
  for (Chunk* chunk = first_.load(); chunk != nullptr;) delete std::exchange(chunk, chunk->next);
}

std::size_t DeltaBuffer::add_chunk(Pool& pool, Sequence base, std::size_t delta_size) {
  const std::size_t capacity = chunk_capacity(bytes_, delta_size);
  assert(capacity <= kMaxChunkSize);
  auto* chunk = new (pool, capacity) Chunk;
  room_ = capacity;
  chunk->base = base_ = base;
  chunk->capacity = static_cast<std::uint32_t>(room_);
  end_.store(reinterpret_cast<char*>(chunk + 1), std::memory_order_relaxed);
  Chunk* const before = last_.load(std::memory_order_relaxed);
  (before == nullptr ? first_ : before->next).store(chunk, std::memory_order_release);
  last_.store(chunk, std::memory_order_relaxed);
  bytes_ += room_ + kChunkOverhead;
  return room_ + kChunkOverhead;
}

Buffer DeltaBuffer::encode_alone(Pool& pool, const Record& record) {
  const std::uint64_t tag = make_tag(record.key.size(), record.kind);
  Buffer bytes(pool, varint_size(tag) + varint_size(record.value.size()) + 1 + record.key.size() +
                         record.value.size());
  char* to = store_varint(store_varint(store_varint(bytes.data(), tag), record.value.size()), 0);
  copy_bytes(copy_bytes(to, record.key), record.value);
  return bytes;
}

std::size_t DeltaBuffer::bytes_through(Sequence sequence) const {
  if (base_ <= sequence) return bytes_;
  std::size_t bytes = 0;
  for (const Chunk* chunk = first_; chunk->base <= sequence; chunk = chunk->next) {
    bytes += chunk->capacity + kChunkOverhead;
  }
  return bytes;
}

bool DeltaBuffer::Reader::find_more() {
  while (true) {
    // A chunk is complete once it has a successor, so look for that first.
    const Chunk* next =
        (chunk_ == nullptr ? buffer_->first_ : chunk_->next).load(std::memory_order_acquire);
    if (chunk_ != nullptr) used_ = chunk_->used.load(std::memory_order_acquire);
    if (offset_ != used_) return true;
    if (next == nullptr) return false;
    chunk_ = next;
    offset_ = used_ = 0;
  }
}

void DeltaBuffer::Reader::skip_through(Sequence sequence) {
  for (Delta delta; peek(delta) && delta.sequence <= sequence;) {
    const Chunk* next = chunk_->next.load(std::memory_order_acquire);
    if (next != nullptr && next->base <= sequence) {
      chunk_ = next;
      offset_ = used_ = 0;
    } else {
      advance(delta);
    }
  }
}

}  // namespace deltaleaf::internal

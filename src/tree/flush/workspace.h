#pragma once

#include <span>
#include <vector>

#include "base/errors.h"
#include "memory/pool.h"
#include "space/disk.h"

namespace deltaleaf::internal {

/// The memory and the requests of one wave of a flush: a batch of reads, then a batch of writes.
class Workspace {
 public:
  /// Besides `bytes` for a wave, it keeps room for one page.
  Workspace(Disk& disk, Pool& pool, std::size_t bytes, std::size_t page_size)
      : disk_(disk),
        buffer_(Buffer::of_blocks(pool, (bytes + page_size) / kBlockSize)),
        page_size_(page_size) {}

  [[nodiscard]] std::size_t size() const { return buffer_.size(); }

  /// All of it, for use between waves.
  [[nodiscard]] std::span<char> memory() const { return buffer_.span(); }

  void start_wave() {
    used_ = pages_used_ = promised_ = 0;
    reads_.clear();
    writes_.clear();
    log_bytes_ = page_bytes_ = 0;
  }
  [[nodiscard]] bool has_room(std::size_t bytes) const {
    return used_ + promised_ + bytes + page_size_ <= buffer_.size();
  }
  std::span<char> take(std::size_t bytes) {
    used_ += bytes;
    return buffer_.span().subspan(used_ - bytes, bytes);
  }
  /// Leaves so much of the wave for pages, so that they can be written together.
  void promise_to_pages(std::size_t bytes) { promised_ += bytes; }
  /// Memory for a page, from what the wave left over. It writes what is queued to get some.
  Result<std::span<char>> take_page() {
    if (used_ + pages_used_ + page_size_ > buffer_.size()) {
      DELTALEAF_TRY(write_queued());
    }
    pages_used_ += page_size_;
    return buffer_.span().subspan(used_ + pages_used_ - page_size_, page_size_);
  }
  /// Takes back all but the first blocks of the page that was taken last.
  std::span<char> shorten_page(std::span<char> page, std::size_t blocks) {
    pages_used_ -= page.size() - blocks * kBlockSize;
    return page.first(blocks * kBlockSize);
  }

  void queue_read(Address address, std::span<char> buffer) {
    reads_.push_back(read_of(address, buffer));
  }
  [[nodiscard]] std::span<const ReadRequest> reads() const { return reads_; }
  Status read_queued() { return disk_.read(reads_); }

  void queue_write(Address address, std::span<const char> data, Content content) {
    writes_.push_back(write_of(address, data));
    (content == Content::log ? log_bytes_ : page_bytes_) += data.size();
  }
  /// Clears what a reused extent still holds past its first `used` blocks, so that it takes no
  /// flash.
  void queue_zeros(Run extent, std::size_t used) {
    if (used == extent.blocks) return;
    writes_.push_back(Disk::zeros_over({extent.start + used, extent.blocks - used}));
    page_bytes_ += writes_.back().data.size();
  }
  /// While `state` is set, nothing more is written once the device is full.
  void stop_when_full(const StoreState* state) { stops_when_full_ = state; }
  Status write_queued() {
    if (stops_when_full_ != nullptr && stops_when_full_->is_full()) {
      return Error(ErrorCode::no_space, "the device became full during a flush");
    }
    DELTALEAF_TRY(disk_.write(writes_));
    disk_.count(Content::log, std::exchange(log_bytes_, 0));
    disk_.count(Content::page, std::exchange(page_bytes_, 0));
    writes_.clear();
    pages_used_ = 0;
    return {};
  }

 private:
  Disk& disk_;
  const StoreState* stops_when_full_ = nullptr;
  Buffer buffer_;
  std::size_t page_size_;
  std::size_t used_ = 0;
  std::size_t pages_used_ = 0;
  std::size_t promised_ = 0;
  std::vector<ReadRequest> reads_;
  std::vector<WriteRequest> writes_;
  std::size_t log_bytes_ = 0;
  std::size_t page_bytes_ = 0;
};

}  // namespace deltaleaf::internal

#include "store/disk.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Status Disk::read(std::span<const ReadRequest> requests) {
  if (requests.empty()) return {};
  const std::uint64_t blocks = block_count();
  std::uint64_t bytes = 0;
  for (const ReadRequest& request : requests) {
    if (request.block + request.buffer.size() / kBlockSize > blocks) {
      return damage("data", Address{request.block}, "lies past the end: the store was cut short");
    }
    bytes += request.buffer.size();
  }
  reads_.add(requests.size());
  bytes_read_.add(bytes);
  return device_->read(requests);
}

Status Disk::read(Address address, std::span<char> buffer) {
  const ReadRequest request = read_of(address, buffer);
  return read({&request, 1});
}

Status Disk::write(std::span<const WriteRequest> requests) {
  if (requests.empty()) return {};
  DELTALEAF_TRY(check_writable());
  writes_ += requests.size();
  return device_->write(requests);
}

Status Disk::write(Address address, std::span<const char> data, Content content) {
  const WriteRequest request = write_of(address, data);
  DELTALEAF_TRY(write({&request, 1}));
  count(content, data.size());
  return {};
}

void Disk::count(Content content, std::uint64_t bytes) {
  written_[static_cast<std::size_t>(content)] += bytes;
}

Status Disk::flush() {
  const std::lock_guard lock(flush_mutex_);
  DELTALEAF_TRY(check_writable());
  ++flushes_;
  const Status flushed = device_->flush();
  if (flushed) return {};
  const Error failure(ErrorCode::io, "a flush failed: " + flushed.error().message());
  halt(failure);
  return failure;
}

void Disk::trim(std::span<const BlockRange> ranges) {
  if (!ranges.empty() && !halted()) static_cast<void>(device_->trim(ranges));
}

Status Disk::resize(std::uint64_t blocks) {
  DELTALEAF_TRY(check_writable());
  return device_->resize(blocks);
}

void Disk::halt(const Error& cause) {
  std::call_once(halting_, [&] {
    refusal_ = Error(ErrorCode::read_only,
                     "the store is read-only until it is reopened, because " + cause.message());
    halted_.store(true, std::memory_order_release);
  });
}

void Disk::report(Stats& stats) const {
  const auto written = [&](Content content) {
    return written_[static_cast<std::size_t>(content)].load();
  };
  stats.written = {.log = written(Content::log),
                   .page = written(Content::page),
                   .large_value = written(Content::large_value),
                   .wal = written(Content::wal),
                   .metadata = written(Content::metadata)};
  stats.device_bytes_read = bytes_read_.total();
  stats.device_reads = reads_.total();
  stats.device_writes = writes_;
  stats.device_flushes = flushes_;
  stats.io_path = device_->io_path();
}

}  // namespace deltaleaf::internal

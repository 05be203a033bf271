#include "space/disk.h"

#include <vector>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

template <class Call>
Status call_device(Call call) noexcept {
  const lock_order::DeviceCall unlatched;
  return catch_bad_alloc([&]() -> Status {
    try {
      return call();
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& thrown) {
      return Error(ErrorCode::io, std::string("the device threw an exception: ") + thrown.what());
    } catch (...) {
      return Error(ErrorCode::io, "the device threw an exception");
    }
  });
}

}  // namespace

Disk::Disk(std::shared_ptr<Device> device, StoreState& state, bool may_write_zeros)
    : device_(std::move(device)), state_(state) {
  if (!may_write_zeros) return;
  static_cast<void>(call_device([&] {
    shortest_trim_ = device_->shortest_trim();
    return Status{};
  }));
}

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
  return call_device([&] { return device_->read(requests); });
}

Status Disk::read(Address address, std::span<char> buffer) {
  const ReadRequest request = read_of(address, buffer);
  return read({&request, 1});
}

Status Disk::write(std::span<const WriteRequest> requests) {
  if (requests.empty()) return {};
  DELTALEAF_TRY(state_.check_device_writable());
  writes_ += requests.size();
  Status written = call_device([&] { return device_->write(requests); });
  if (!written) ++failed_writes_;
  if (failed_with(written, ErrorCode::no_space)) flash_ran_out_ = true;
  return written;
}

Status Disk::write(Address address, std::span<const char> data, Content content) {
  const WriteRequest request = write_of(address, data);
  DELTALEAF_TRY(write({&request, 1}));
  count(content, data.size());
  return {};
}

Status Disk::write_buffered(Address address, std::span<const char> data, Content content) {
  DELTALEAF_TRY(state_.check_device_writable());
  ++writes_;
  Status written = call_device([&] { return device_->write_buffered(write_of(address, data)); });
  if (failed_with(written, ErrorCode::no_space)) flash_ran_out_ = true;
  if (written) count(content, data.size());
  return written;
}

void Disk::count(Content content, std::uint64_t bytes) {
  written_[static_cast<std::size_t>(content)] += bytes;
  unflushed_bytes_ += bytes;
}

Status Disk::flush() {
  const std::lock_guard lock(flush_mutex_);
  DELTALEAF_TRY(state_.check_device_writable());
  ++flushes_;
  unflushed_bytes_ = 0;
  const Stopwatch timed(state_.monitor.device_flushes);
  const Status flushed = call_device([&] { return device_->flush(); });
  if (flushed) return {};
  state_.halt("a flush failed", flushed.error().message());
  return Error(ErrorCode::io, "a flush failed: " + flushed.error().message());
}

Status Disk::flush_if_much_is_cached() {
  constexpr std::uint64_t kMuch = 4 * kMiB;
  return unflushed_bytes_ >= kMuch && unflushed_bytes_.exchange(0) >= kMuch ? flush() : Status{};
}

void Disk::trim(std::span<const BlockRange> ranges) {
  if (ranges.empty() || !state_.check_device_writable()) return;
  static_cast<void>(call_device([&] { return device_->trim(ranges); }));
}

WriteRequest Disk::zeros_over(Run run) {
  // Never written, and not const, so that it takes room neither in memory nor in the program's
  // file.
  alignas(kBlockSize) static std::array<char, kMostZeroBlocks * kBlockSize> zeros;
  return write_of(run.start, std::span(zeros).first(run.blocks * kBlockSize));
}

Status Disk::clear(std::span<const Run> runs) {
  std::vector<WriteRequest> requests;
  std::uint64_t blocks = 0;
  for (const Run& run : runs) {
    if (trims(run)) {
      const BlockRange range{number(run.start), run.blocks};
      trim({&range, 1});
    } else {
      requests.push_back(zeros_over(run));
      blocks += run.blocks;
    }
  }
  DELTALEAF_TRY(write(requests));
  count(Content::page, blocks * kBlockSize);
  return {};
}

Status Disk::resize(std::uint64_t blocks) {
  DELTALEAF_TRY(state_.check_device_writable());
  DELTALEAF_TRY(call_device([&] { return device_->resize(blocks); }));
  const Result<std::uint64_t> measured = measure();
  return measured.status();
}

Result<std::uint64_t> Disk::measure() const {
  std::uint64_t blocks = 0;
  DELTALEAF_TRY(call_device([&] {
    blocks = device_->block_count();
    return Status{};
  }));
  // Readers come here for every miss, and should not share a line that is written.
  if (last_block_count_.load(std::memory_order_relaxed) != blocks) last_block_count_ = blocks;
  return blocks;
}

std::uint64_t Disk::block_count() const {
  const Result<std::uint64_t> blocks = measure();
  return blocks ? *blocks : last_block_count_.load();
}

bool Disk::is_local_damage(const Status& failure, Pool& pool) {
  if (!failed_with(failure, ErrorCode::io)) return failed_with(failure, ErrorCode::corruption);
  return read(Address{0}, Buffer::of_blocks(pool, 1).span()).ok();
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
  static_cast<void>(call_device([&] {
    stats.io_path = device_->io_path();
    stats.file_system_note = device_->file_system_note();
    return Status{};
  }));
}

}  // namespace deltaleaf::internal

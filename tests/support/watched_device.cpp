#include "support/watched_device.h"

#include "support/check.h"

namespace deltaleaf::test {

Status WatchedDevice::read(std::span<const ReadRequest> requests) {
  ++read_calls_;
  for (const ReadRequest& request : requests) {
    check_memory(request.buffer);
    if (Status status = before_read(request); !status) return status;
  }
  return inner_->read(requests);
}

Status WatchedDevice::write(std::span<const WriteRequest> requests) {
  if (Status status = before_change(); !status) return status;
  for (const WriteRequest& request : requests) check_memory(request.data);
  set_in_flight(requests, true);
  Status status = inner_->write(requests);
  set_in_flight(requests, false);
  return status;
}

Status WatchedDevice::trim(std::span<const BlockRange> ranges) {
  const Status status = before_change();
  return status ? inner_->trim(ranges) : status;
}

Status WatchedDevice::flush() {
  const Status status = before_flush();
  return status ? inner_->flush() : status;
}

Status WatchedDevice::resize(std::uint64_t blocks) {
  const Status status = before_change();
  return status ? inner_->resize(blocks) : status;
}

void WatchedDevice::require_proper_use() const {
  require(!misaligned_, "the store passes whole, aligned blocks of memory");
  require(!overlapped_, "I1: a block has one write in flight at most");
}

void WatchedDevice::check_memory(std::span<const std::byte> memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
  if (address % kBlockSize != 0 || memory.size() % kBlockSize != 0) misaligned_ = true;
}

void WatchedDevice::set_in_flight(std::span<const WriteRequest> requests, bool in_flight) {
  const std::scoped_lock lock(mutex_);
  for (const WriteRequest& request : requests) {
    for (std::uint64_t i = 0; i < request.data.size() / kBlockSize; ++i) {
      if (!in_flight) {
        in_flight_.erase(request.block + i);
      } else if (!in_flight_.insert(request.block + i).second) {
        overlapped_ = true;
      }
    }
  }
}

}  // namespace deltaleaf::test

#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "base/shards.h"
#include "base/types.h"
#include "deltaleaf/device.h"
#include "deltaleaf/stats.h"

namespace deltaleaf::internal {

/// What a write holds, for the stats.
enum class Content : std::uint8_t { log, page, large_value, wal, metadata };

inline ReadRequest read_of(Address address, std::span<char> buffer) {
  return {number(address), std::as_writable_bytes(buffer)};
}
inline WriteRequest write_of(Address address, std::span<const char> data) {
  return {number(address), std::as_bytes(data)};
}

/// The store's one way to its Device. It counts the traffic, and after a failed flush it lets no
/// write through (I8).
class Disk {
 public:
  explicit Disk(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  /// A request past the device's end is corruption, since only a bad reference leads there.
  Status read(std::span<const ReadRequest> requests);
  Status read(Address address, std::span<char> buffer);
  /// The caller reports the bytes with count().
  Status write(std::span<const WriteRequest> requests);
  Status write(Address address, std::span<const char> data, Content content);
  void count(Content content, std::uint64_t bytes);
  Status flush();
  /// Best effort: nothing depends on a trim (I7).
  void trim(std::span<const BlockRange> ranges);

  [[nodiscard]] std::uint64_t block_count() const { return device_->block_count(); }
  Status resize(std::uint64_t blocks);

  /// Refuses all writes from now on, because of `cause`.
  void halt(const Error& cause);
  [[nodiscard]] bool halted() const { return halted_.load(std::memory_order_acquire); }
  Status check_writable() const { return halted() ? refusal_ : Status{}; }

  /// Lets go of the device. Nobody may be using it.
  void close() { device_.reset(); }
  void report(Stats& stats) const;

 private:
  std::shared_ptr<Device> device_;
  // Linux reports a write-back error to one caller only, so flushes must not overlap.
  std::mutex flush_mutex_;
  std::once_flag halting_;
  Status refusal_;
  std::atomic<bool> halted_{false};

  ShardedCounter reads_;
  ShardedCounter bytes_read_;
  std::array<std::atomic<std::uint64_t>, 5> written_{};
  std::atomic<std::uint64_t> writes_{0};
  std::atomic<std::uint64_t> flushes_{0};
};

}  // namespace deltaleaf::internal

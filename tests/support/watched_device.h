#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "deltaleaf/device.h"

namespace deltaleaf::test {

/// Sees whole calls on their way to another device, and lets them overlap as a real one does.
class WatchedDevice final : public Device {
 public:
  explicit WatchedDevice(std::shared_ptr<Device> inner) : inner_(std::move(inner)) {}

  Status read(std::span<const ReadRequest> requests) override;
  Status write(std::span<const WriteRequest> requests) override;
  Status trim(std::span<const BlockRange> ranges) override;
  Status flush() override;
  [[nodiscard]] std::uint64_t block_count() const override { return inner_->block_count(); }
  Status resize(std::uint64_t blocks) override;
  [[nodiscard]] std::uint64_t shortest_trim() const override { return inner_->shortest_trim(); }

  [[nodiscard]] std::uint64_t read_calls() const { return read_calls_; }
  /// Requires that all memory was aligned, and that no block had two writes in flight (I1).
  void require_proper_use() const;

  /// Set these before other threads use the device. An error fails the call.
  std::function<Status(const ReadRequest&)> before_read = [](const auto&) { return Status{}; };
  std::function<Status()> before_change = [] { return Status{}; };
  std::function<Status()> before_flush = [] { return Status{}; };

 private:
  void check_memory(std::span<const std::byte> memory);
  void set_in_flight(std::span<const WriteRequest> requests, bool in_flight);

  std::shared_ptr<Device> inner_;
  std::atomic<std::uint64_t> read_calls_ = 0;
  std::atomic<bool> misaligned_ = false;
  std::atomic<bool> overlapped_ = false;
  std::mutex mutex_;
  std::set<std::uint64_t> in_flight_;
};

}  // namespace deltaleaf::test

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "deltaleaf/device.h"

namespace deltaleaf::test {

enum class DeviceCall : std::uint8_t { read, write, trim, flush, resize, block_count, io_path };

/// Passes each call on to another device, while a `Scope` that is made from its kind lives.
template <class Scope>
class InterceptedDevice final : public Device {
 public:
  explicit InterceptedDevice(std::shared_ptr<Device> inner) : inner_(std::move(inner)) {}

  Status read(std::span<const ReadRequest> requests) override {
    const Scope scope(DeviceCall::read);
    return inner_->read(requests);
  }
  Status write(std::span<const WriteRequest> requests) override {
    const Scope scope(DeviceCall::write);
    return inner_->write(requests);
  }
  Status trim(std::span<const BlockRange> ranges) override {
    const Scope scope(DeviceCall::trim);
    return inner_->trim(ranges);
  }
  Status flush() override {
    const Scope scope(DeviceCall::flush);
    return inner_->flush();
  }
  Status resize(std::uint64_t blocks) override {
    const Scope scope(DeviceCall::resize);
    return inner_->resize(blocks);
  }
  [[nodiscard]] std::uint64_t block_count() const override {
    const Scope scope(DeviceCall::block_count);
    return inner_->block_count();
  }
  [[nodiscard]] std::string io_path() const override {
    const Scope scope(DeviceCall::io_path);
    return inner_->io_path();
  }

  static std::shared_ptr<Device> around(std::shared_ptr<Device> inner) {
    return std::make_shared<InterceptedDevice>(std::move(inner));
  }

 private:
  std::shared_ptr<Device> inner_;
};

}  // namespace deltaleaf::test

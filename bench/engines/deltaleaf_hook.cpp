#include "engines/deltaleaf_hook.h"

#include <utility>

#include "util/check.h"

namespace deltaleaf::bench {
namespace {

class MeteredDevice final : public Device {
 public:
  MeteredDevice(std::shared_ptr<Device> device, std::shared_ptr<FileMeter> meter, bool emulated)
      : device_(std::move(device)),
        meter_(std::move(meter)),
        emulated_(emulated),
        direct_(emulated || device_->io_path().find("O_DIRECT") != std::string::npos) {}

  Status read(std::span<const ReadRequest> requests) override {
    for (const ReadRequest& request : requests) {
      meter_->read(request.block * kBlockSize, request.buffer.size());
    }
    return device_->read(requests);
  }

  Status write(std::span<const WriteRequest> requests) override {
    Status status = device_->write(requests);
    if (!status) return status;
    for (const WriteRequest& request : requests) {
      if (direct_) {
        meter_->wrote_direct(request.block * kBlockSize, request.data);
      } else {
        meter_->wrote_buffered(request.block * kBlockSize, request.data.size());
      }
    }
    return status;
  }

  Status trim(std::span<const BlockRange> ranges) override {
    for (const BlockRange& range : ranges) {
      meter_->trimmed(range.block * kBlockSize, range.count * kBlockSize);
    }
    return device_->trim(ranges);
  }

  Status flush() override {
    meter_->synced();
    return emulated_ ? Status{} : device_->flush();
  }

  [[nodiscard]] std::uint64_t block_count() const override { return device_->block_count(); }

  Status resize(std::uint64_t blocks) override {
    const bool shrinks = blocks < device_->block_count();
    Status status = device_->resize(blocks);
    if (status && shrinks) meter_->truncated(device_->block_count() * kBlockSize);
    return status;
  }

  [[nodiscard]] std::string io_path() const override {
    return emulated_ ? "emulator" : device_->io_path();
  }

 private:
  std::shared_ptr<Device> device_;
  std::shared_ptr<FileMeter> meter_;
  bool emulated_;
  bool direct_;
};

}  // namespace

std::shared_ptr<Device> open_metered_device(const std::filesystem::path& path, FileOptions options,
                                            Meter& meter) {
  // The emulator's file only keeps the bytes, and plain calls on the page cache do that fastest.
  if (meter.emulated()) options.direct_io = options.io_uring = false;
  return std::make_shared<MeteredDevice>(checked(open_file_device(path, options)), meter.file(path),
                                         meter.emulated());
}

}  // namespace deltaleaf::bench

#include "engines/deltaleaf_hook.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>
#include <utility>

#include "util/check.h"

namespace deltaleaf::bench {
namespace {

// A raw device takes every trim. The file that stands in for one gets a hole for each, which is
// how the process after the load learns of them.
class RawTrims {
 public:
  explicit RawTrims(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_WRONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw_errno("the meter cannot open " + path.string());
  }
  RawTrims(const RawTrims&) = delete;
  RawTrims& operator=(const RawTrims&) = delete;
  ~RawTrims() { ::close(descriptor_); }

  void punch(const BlockRange& range) const {
    // Without holes, the meter only takes the load's freed blocks for used until they are reused.
    std::ignore = ::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                              static_cast<off_t>(range.block * kBlockSize),
                              static_cast<off_t>(range.count * kBlockSize));
  }

 private:
  int descriptor_;
};

class MeteredDevice final : public Device {
 public:
  MeteredDevice(std::shared_ptr<Device> device, std::shared_ptr<FileMeter> meter, bool emulated,
                std::unique_ptr<RawTrims> raw)
      : device_(std::move(device)),
        meter_(std::move(meter)),
        raw_(std::move(raw)),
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
    Status status = device_->trim(ranges);
    if (!status || !emulated_) return status;
    for (const BlockRange& range : ranges) {
      if (raw_) {
        raw_->punch(range);
        meter_->trimmed(range.block * kBlockSize, range.count * kBlockSize);
      } else {
        meter_->punched(range.block * kBlockSize, range.count * kBlockSize);
      }
    }
    return status;
  }

  [[nodiscard]] std::uint64_t shortest_trim() const override {
    return raw_ ? 1 : device_->shortest_trim();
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

  [[nodiscard]] std::string file_system_note() const override {
    return emulated_ ? "" : device_->file_system_note();
  }

 private:
  std::shared_ptr<Device> device_;
  std::shared_ptr<FileMeter> meter_;
  /// Null unless the emulator holds the store as a raw device.
  std::unique_ptr<RawTrims> raw_;
  bool emulated_;
  bool direct_;
};

}  // namespace

std::shared_ptr<Device> open_metered_device(const std::filesystem::path& path, FileOptions options,
                                            Meter& meter, StoreKind store) {
  // The emulator's file only keeps the bytes, and plain calls on the page cache do that fastest.
  if (meter.emulated()) options.direct_io = options.io_uring = false;
  std::shared_ptr<Device> device = checked(open_file_device(path, options));
  auto raw = store == StoreKind::raw ? std::make_unique<RawTrims>(path) : nullptr;
  return std::make_shared<MeteredDevice>(std::move(device), meter.file(path), meter.emulated(),
                                         std::move(raw));
}

}  // namespace deltaleaf::bench

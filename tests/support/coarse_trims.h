#pragma once

#include <memory>

#include "deltaleaf/device.h"
#include "support/stores.h"

namespace deltaleaf::test {

/// As a file system does, it frees only long ranges.
class CoarseTrims final : public Device {
 public:
  explicit CoarseTrims(std::shared_ptr<Device> inner) : inner_(std::move(inner)) {}

  Status read(std::span<const ReadRequest> requests) override { return inner_->read(requests); }
  Status write(std::span<const WriteRequest> requests) override { return inner_->write(requests); }
  Status write_buffered(const WriteRequest& request) override {
    return inner_->write_buffered(request);
  }
  Status trim(std::span<const BlockRange> ranges) override {
    for (const BlockRange& range : ranges) {
      if (range.count >= shortest_trim()) {
        if (Status trimmed = inner_->trim({&range, 1}); !trimmed) return trimmed;
      }
    }
    return {};
  }
  Status flush() override { return inner_->flush(); }
  [[nodiscard]] std::uint64_t block_count() const override { return inner_->block_count(); }
  Status resize(std::uint64_t blocks) override { return inner_->resize(blocks); }
  [[nodiscard]] std::uint64_t shortest_trim() const override { return kMiB / kBlockSize; }

 private:
  std::shared_ptr<Device> inner_;
};

}  // namespace deltaleaf::test

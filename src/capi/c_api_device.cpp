// The C API: devices.
#include "capi/c_api.h"

using namespace deltaleaf;
using namespace deltaleaf::c_api;

namespace {

deltaleaf_request to_c(const ReadRequest& request) {
  return {request.block, request.buffer.size() / kBlockSize, request.buffer.data()};
}

deltaleaf_request to_c(const WriteRequest& request) {
  return {request.block, request.data.size() / kBlockSize,
          const_cast<std::byte*>(request.data.data())};
}

deltaleaf_request to_c(const BlockRange& range) { return {range.block, range.count, nullptr}; }

Status to_status(deltaleaf_code code, std::string_view action) {
  if (code == DELTALEAF_OK) return {};
  return Error(
      code == DELTALEAF_NO_SPACE ? ErrorCode::no_space : ErrorCode::io,
      "the custom device failed to " + std::string(action) + ": " + deltaleaf_code_name(code));
}

class CallbackDevice final : public Device {
 public:
  CallbackDevice(const deltaleaf_device_ops& ops, void* context) : ops_(ops), context_(context) {}
  ~CallbackDevice() override {
    if (ops_.release != nullptr) ops_.release(context_);
  }

  Status read(std::span<const ReadRequest> requests) override {
    return submit(ops_.read, requests, "read");
  }
  Status write(std::span<const WriteRequest> requests) override {
    return submit(ops_.write, requests, "write");
  }
  Status trim(std::span<const BlockRange> ranges) override {
    return ops_.trim != nullptr ? submit(ops_.trim, ranges, "trim") : Status{};
  }
  Status flush() override { return to_status(ops_.flush(context_), "flush"); }
  [[nodiscard]] std::uint64_t block_count() const override { return ops_.block_count(context_); }
  Status resize(std::uint64_t blocks) override {
    if (ops_.resize == nullptr) return Device::resize(blocks);
    return to_status(ops_.resize(context_, blocks), "resize");
  }

 private:
  template <class Request>
  Status submit(decltype(deltaleaf_device_ops::read) callback, std::span<const Request> requests,
                std::string_view action) {
    std::vector<deltaleaf_request> converted;
    converted.reserve(requests.size());
    for (const Request& request : requests) converted.push_back(to_c(request));
    return to_status(callback(context_, converted.data(), converted.size()), action);
  }

  deltaleaf_device_ops ops_;
  void* context_;
};

}  // namespace

deltaleaf_code deltaleaf_device_create(const deltaleaf_device_ops* ops, void* context,
                                       deltaleaf_device** device) {
  return guard([&] {
    deltaleaf_device*& created = output(device);
    if (required(ops).read == nullptr || ops->write == nullptr || ops->flush == nullptr ||
        ops->block_count == nullptr) {
      throw std::invalid_argument("a device needs read, write, flush and block_count");
    }
    created = new deltaleaf_device{std::make_shared<CallbackDevice>(*ops, context)};
  });
}

deltaleaf_code deltaleaf_device_open_file(const char* path, const deltaleaf_options* options,
                                          deltaleaf_device** device) {
  return guard([&] {
    deltaleaf_device*& opened = output(device);
    const Options all = to_options(options);
    const FileOptions file_options{.read_only = all.read_only,
                                   .create_if_missing = all.create_if_missing,
                                   .direct_io = all.direct_io,
                                   .io_uring = all.io_uring,
                                   .mode = all.file_mode};
    return hand_out(open_file_device(&required(path), file_options), opened);
  });
}

void deltaleaf_device_destroy(deltaleaf_device* device) { delete device; }

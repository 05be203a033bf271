#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <random>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "deltaleaf/device.h"

namespace deltaleaf::io_test {

/// Aligned memory, filled with random bytes.
class Blocks {
 public:
  Blocks(std::size_t count, std::uint64_t seed) : blocks_(count) {
    std::mt19937_64 random(seed);
    for (Block& block : blocks_) std::ranges::generate(block.words, std::ref(random));
  }

  std::span<std::byte> all() { return std::as_writable_bytes(std::span(blocks_)); }
  std::span<std::byte> at(std::size_t block, std::size_t count = 1) {
    return all().subspan(block * kBlockSize, count * kBlockSize);
  }
  bool operator==(const Blocks&) const = default;

 private:
  struct alignas(kBlockSize) Block {
    std::array<std::uint64_t, kBlockSize / sizeof(std::uint64_t)> words;
    bool operator==(const Block&) const = default;
  };
  std::vector<Block> blocks_;
};

inline std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline testing::AssertionResult succeeds(const Status& status) {
  if (status) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status.error().message();
}

inline testing::AssertionResult fails(const Status& status, ErrorCode code,
                                      std::string_view words = "") {
  if (status) return testing::AssertionFailure() << "it succeeded";
  const Error& error = status.error();
  if (error.code() == code && error.message().find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << to_string(error.code()) << ": " << error.message();
}

/// Opens a device, and grows it to `blocks` if it has fewer.
inline std::shared_ptr<Device> must_open(const std::filesystem::path& path,
                                         const FileOptions& options = {},
                                         std::uint64_t blocks = 0) {
  Result<std::shared_ptr<Device>> device = open_file_device(path, options);
  const Status status =
      device && (*device)->block_count() < blocks ? (*device)->resize(blocks) : device.status();
  if (!status) throw std::runtime_error(status.error().message());
  return *device;
}

inline Status read_one(Device& device, std::uint64_t block, std::span<std::byte> buffer) {
  return device.read(std::array{ReadRequest{block, buffer}});
}

inline Status write_one(Device& device, std::uint64_t block, std::span<const std::byte> data) {
  return device.write(std::array{WriteRequest{block, data}});
}

/// Writes `count` requests of two blocks, `stride` apart, as one batch in falling address order.
/// Then checks them with one batch of reads, and with single reads.
inline testing::AssertionResult round_trip(Device& device, std::uint64_t first, std::size_t count,
                                           std::uint64_t stride, std::uint64_t seed = 1) {
  Blocks written(2 * count, seed);
  Blocks batched(2 * count, 0);
  Blocks single(2 * count, 0);
  std::vector<WriteRequest> writes;
  std::vector<ReadRequest> reads;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t block = first + (count - 1 - i) * stride;
    writes.push_back({block, written.at(2 * i, 2)});
    reads.push_back({block, batched.at(2 * i, 2)});
  }
  Status status = device.write(writes);
  if (status) status = device.read(reads);
  for (std::size_t i = 0; status && i < count; ++i) {
    status = read_one(device, reads[i].block, single.at(2 * i, 2));
  }
  if (!status) return succeeds(status);
  if (batched == written && single == written) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "read other bytes than were written";
}

}  // namespace deltaleaf::io_test

#include "drive/target/raw_device.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "drive/target/block_buffer.h"
#include "util/check.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::uint64_t kChunkBlocks = 256;
/// Chunks read between the edges. They cover a device of up to 256 MiB in full.
constexpr std::uint64_t kSamples = 256;

bool is_erased(std::span<const std::byte> block) {
  return (block.front() == std::byte{0} || block.front() == std::byte{0xFF}) &&
         std::memcmp(block.data(), block.data() + 1, block.size() - 1) == 0;
}

/// Reads one chunk every `stride` blocks.
bool is_blank(Device& device, BlockRange range, std::uint64_t stride) {
  BlockBuffer buffer(kChunkBlocks);
  for (std::uint64_t done = 0; done < range.count; done += stride) {
    const std::uint64_t count = std::min(kChunkBlocks, range.count - done);
    check(device.read(std::array{ReadRequest{range.block + done, buffer.bytes(0, count)}}));
    for (std::uint64_t block = 0; block < count; ++block) {
      if (!is_erased(buffer.bytes(block, 1))) return false;
    }
  }
  return true;
}

std::array<BlockRange, 2> edges_of(const Device& device) {
  const std::uint64_t count = std::min(kEdgeBlocks, device.block_count());
  return {{{0, count}, {device.block_count() - count, count}}};
}

}  // namespace

bool is_blank(Device& device) {
  const auto [head, tail] = edges_of(device);
  const std::uint64_t stride = std::max(device.block_count() / kSamples, kChunkBlocks);
  return is_blank(device, head, kChunkBlocks) && is_blank(device, tail, kChunkBlocks) &&
         is_blank(device, {0, device.block_count()}, stride);
}

void check_may_overwrite(const std::string& path, bool erase) {
  const std::shared_ptr<Device> device = checked(open_file_device(path, {.read_only = true}));
  if (device->block_count() == 0) throw std::runtime_error(path + " has a size of 0");
  if (erase || is_blank(*device)) return;
  throw std::runtime_error(path + " is not blank. Pass --erase to destroy all that it holds");
}

void wipe(Device& device, BlockRange keep) {
  const std::uint64_t after = keep.block + keep.count;
  check(device.trim(
      std::array{BlockRange{0, keep.block}, BlockRange{after, device.block_count() - after}}));
  BlockBuffer zeros(kChunkBlocks);
  for (const BlockRange& edge : edges_of(device)) {
    for (std::uint64_t done = 0; done < edge.count; done += kChunkBlocks) {
      const std::uint64_t count = std::min(kChunkBlocks, edge.count - done);
      check(device.write(std::array{WriteRequest{edge.block + done, zeros.bytes(0, count)}}));
    }
  }
  check(device.flush());
}

}  // namespace deltaleaf::bench::drive

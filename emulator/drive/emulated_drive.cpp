#include <mutex>
#include <utility>
#include <vector>

#include "deltaleaf/emulator.h"
#include "drive/medium.h"

namespace deltaleaf {

using emu::Medium;
using emu::PackedBlock;

struct EmulatedDrive::State {
  State(const Packing& packing_in, std::uint64_t mapped_blocks_in, Medium medium_in)
      : packing(packing_in), mapped_blocks(mapped_blocks_in), medium(std::move(medium_in)) {}

  /// The lock covers one look-up at a time. Compressing, a hundred times slower, runs outside it.
  template <class Action>
  auto locked(Action action) {
    const std::scoped_lock lock(mutex);
    return action(medium);
  }

  Status admit(std::uint64_t block, std::size_t bytes, std::uint64_t EmulatorCounters::* kind) {
    const std::scoped_lock lock(mutex);
    Status status = medium.check_request(block, bytes);
    if (status) ++(medium.counters().*kind);
    return status;
  }

  const Packing packing;
  /// The blocks in a mapping unit.
  const std::uint64_t mapped_blocks;
  std::mutex mutex;
  Medium medium;
};

Result<std::shared_ptr<EmulatedDrive>> EmulatedDrive::create(const EmulatorOptions& options) {
  Result<Medium> medium = Medium::create(options);
  if (!medium) return medium.status();
  const FlashOptions& flash = options.flash;
  const std::uint64_t mapped_blocks = flash.size == 0 ? 1 : flash.mapping_unit / kBlockSize;
  return std::shared_ptr<EmulatedDrive>(new EmulatedDrive(
      std::make_unique<State>(options.packing, mapped_blocks, *std::move(medium))));
}

EmulatedDrive::EmulatedDrive(std::unique_ptr<State> state) : state_(std::move(state)) {}
EmulatedDrive::~EmulatedDrive() = default;

Status EmulatedDrive::read(std::span<const ReadRequest> requests) {
  for (const ReadRequest& request : requests) {
    Status status = state_->admit(request.block, request.buffer.size(), &EmulatorCounters::reads);
    if (!status) return status;
    for (std::size_t i = 0; i < request.buffer.size() / kBlockSize; ++i) {
      const PackedBlock contents =
          state_->locked([&](Medium& medium) { return medium.read(request.block + i); });
      contents.unpack(state_->packing.codec, emu::block_at(request.buffer, i));
    }
  }
  return {};
}

Status EmulatedDrive::write(std::span<const WriteRequest> requests) {
  std::vector<PackedBlock> contents;
  for (const WriteRequest& request : requests) {
    Status status = state_->admit(request.block, request.data.size(), &EmulatorCounters::writes);
    const std::size_t count = request.data.size() / kBlockSize;
    for (std::size_t i = 0; status && i < count;) {
      // The blocks of one mapping unit go together, so that the flash writes it once.
      const std::uint64_t first = request.block + i;
      contents.clear();
      do {
        contents.emplace_back(state_->packing, emu::block_at(request.data, i++));
      } while (i < count && (request.block + i) % state_->mapped_blocks != 0);
      status = state_->locked([&](Medium& medium) { return medium.write(first, contents); });
    }
    if (!status) return status;
  }
  return {};
}

Status EmulatedDrive::trim(std::span<const BlockRange> ranges) {
  return state_->locked([&](Medium& medium) -> Status {
    for (const BlockRange& range : ranges) {
      if (Status status = medium.check_range(range); !status) return status;
      ++medium.counters().trims;
      medium.erase(range);
    }
    return {};
  });
}

Status EmulatedDrive::flush() {
  state_->locked([](Medium& medium) { ++medium.counters().flushes; });
  return {};
}

std::uint64_t EmulatedDrive::block_count() const {
  return state_->locked([](Medium& medium) { return medium.size(); });
}

Status EmulatedDrive::resize(std::uint64_t blocks) {
  return state_->locked([&](Medium& medium) {
    const Result<std::uint64_t> new_size = medium.size_after_resize(blocks);
    if (new_size) medium.set_size(*new_size);
    return new_size.status();
  });
}

std::string EmulatedDrive::io_path() const {
  return "emulator (" + std::string(to_string(state_->packing.codec)) + ")";
}

EmulatorCounters EmulatedDrive::counters() const {
  return state_->locked([](Medium& medium) { return medium.counters(); });
}

std::uint32_t EmulatedDrive::stored_size(std::uint64_t block) const {
  return state_->locked([&](Medium& medium) { return medium.get(block).cost(); });
}

void EmulatedDrive::set_physical_capacity(std::uint64_t bytes) {
  state_->locked([&](Medium& medium) { medium.set_physical_capacity(bytes); });
}

std::shared_ptr<EmulatedDrive> EmulatedDrive::clone() const {
  Medium copy = state_->locked([](Medium& medium) { return medium; });
  return std::shared_ptr<EmulatedDrive>(new EmulatedDrive(
      std::make_unique<State>(state_->packing, state_->mapped_blocks, std::move(copy))));
}

}  // namespace deltaleaf

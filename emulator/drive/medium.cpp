#include "drive/medium.h"

#include <algorithm>
#include <string>
#include <utility>

#include "drive/ledger.h"

namespace deltaleaf::emu {
namespace {

Error too_many_blocks(ErrorCode code, std::uint64_t wanted, std::uint64_t limit) {
  return {code, "the emulated drive cannot have " + std::to_string(wanted) +
                    " blocks; its limit is " + std::to_string(limit)};
}

}  // namespace

Result<Medium> Medium::create(const EmulatorOptions& options) {
  if (Status status = check_packing(options.packing); !status) return status;
  if (options.fixed_blocks > EmulatedDrive::kMaxBlocks) {
    return too_many_blocks(ErrorCode::invalid_argument, options.fixed_blocks,
                           EmulatedDrive::kMaxBlocks);
  }
  Medium medium(options);
  if (options.flash.size == 0) return medium;
  Result<FlashMeter> flash = FlashMeter::create(options.flash);
  if (!flash) return flash.status();
  medium.flash_ = *std::move(flash);
  return medium;
}

Medium::Medium(const EmulatorOptions& options)
    : size_(options.fixed_blocks),
      capacity_(options.physical_capacity),
      fixed_size_(options.fixed_blocks != 0) {}

Status Medium::check_request(std::uint64_t block, std::size_t bytes) const {
  if (bytes % kBlockSize == 0) return check_range({block, bytes / kBlockSize});
  return Error(ErrorCode::invalid_argument, "a request of " + std::to_string(bytes) +
                                                " bytes to the emulated drive is not whole blocks");
}

Status Medium::check_range(BlockRange range) const {
  if (range.block <= size_ && range.count <= size_ - range.block) return {};
  return Error(ErrorCode::invalid_argument, "a request for " + std::to_string(range.count) +
                                                " blocks at block " + std::to_string(range.block) +
                                                " passes the end of the emulated drive (" +
                                                std::to_string(size_) + " blocks)");
}

Result<std::uint64_t> Medium::size_after_resize(std::uint64_t blocks) const {
  const std::uint64_t limit = fixed_size_ ? size_ : EmulatedDrive::kMaxBlocks;
  if (blocks > limit) return too_many_blocks(ErrorCode::no_space, blocks, limit);
  return fixed_size_ ? size_ : blocks;
}

PackedBlock Medium::read(std::uint64_t block) {
  PackedBlock contents = get(block);
  count_read(counters_, contents.cost());
  return contents;
}

Status Medium::write(std::uint64_t block, std::span<PackedBlock> contents) {
  if (Status status = check_range({block, contents.size()}); !status) return status;
  if (Status status = check_capacity(block, contents); !status) return status;
  if (Status status = write_to_flash(block, contents); !status) return status;
  for (PackedBlock& one : contents) {
    count_written(counters_, one.cost());
    set(block++, std::move(one));
  }
  return {};
}

Status Medium::check_capacity(std::uint64_t block, std::span<const PackedBlock> contents) const {
  if (capacity_ == 0) return {};
  std::uint32_t old_cost = 0;
  std::uint32_t new_cost = 0;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    old_cost += get(block + i).cost();
    new_cost += contents[i].cost();
  }
  if (fits(counters_, capacity_, old_cost, new_cost)) return {};
  return Error(ErrorCode::no_space, "the emulated drive has no room for block " +
                                        std::to_string(block) + " in its physical capacity of " +
                                        std::to_string(capacity_) + " bytes");
}

Status Medium::write_to_flash(std::uint64_t block, std::span<const PackedBlock> contents) {
  if (!flash_) return {};
  std::vector<std::uint32_t> costs(contents.size());
  std::ranges::transform(contents, costs.begin(), &PackedBlock::cost);
  Status status = flash_->write(block, costs);
  count_flash(counters_, *flash_);
  return status;
}

PackedBlock Medium::get(std::uint64_t block) const {
  const auto found = blocks_.find(block);
  return found == blocks_.end() ? PackedBlock() : found->second;
}

void Medium::set(std::uint64_t block, PackedBlock contents) {
  const auto slot = blocks_.try_emplace(block).first;
  count_replaced(counters_, slot->second.cost(), contents.cost());
  if (contents.unwritten()) {
    blocks_.erase(slot);
  } else {
    slot->second = std::move(contents);
  }
}

void Medium::erase(BlockRange range) {
  if (flash_) flash_->trim(range);
  for (const std::uint64_t block : blocks_in(range)) set(block, {});
}

void Medium::set_size(std::uint64_t blocks) {
  if (blocks < size_) erase({blocks, size_ - blocks});
  size_ = blocks;
}

std::vector<std::uint64_t> Medium::blocks_in(BlockRange range) const {
  std::vector<std::uint64_t> found;
  const std::uint64_t end = range.block + range.count;
  // Walk whichever is shorter: a trim may cover terabytes that were never written.
  if (range.count <= blocks_.size()) {
    for (std::uint64_t block = range.block; block < end; ++block) {
      if (blocks_.contains(block)) found.push_back(block);
    }
    return found;
  }
  for (const auto& [block, contents] : blocks_) {
    if (block >= range.block && block < end) found.push_back(block);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace deltaleaf::emu

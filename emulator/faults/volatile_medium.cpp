#include "faults/volatile_medium.h"

#include <array>
#include <cstring>

namespace deltaleaf::emu {
namespace {

constexpr std::size_t kSectorsPerBlock = kBlockSize / kSectorSize;

void copy_sector(BlockView from, std::size_t sector, Block& to) {
  std::memcpy(&to[sector * kSectorSize], &from[sector * kSectorSize], kSectorSize);
}

}  // namespace

Status VolatileMedium::write(std::uint64_t block, BlockView data, unsigned sectors) {
  if (sectors == 0) return {};
  PackedBlock before = medium_.get(block);
  Block merged;
  if (sectors != kAllSectors) {
    merged = unpack(before);
    for (std::size_t sector = 0; sector < kSectorsPerBlock; ++sector) {
      if ((sectors >> sector & 1U) != 0) copy_sector(data, sector, merged);
    }
    data = merged;
  }
  PackedBlock contents(packing_, data);
  Status status = medium_.write(block, {&contents, 1});
  if (status) earlier_blocks_[block].push_back(std::move(before));
  return status;
}

void VolatileMedium::trim(BlockRange range, Dice* garbage) {
  for (const std::uint64_t block : medium_.blocks_in(range)) {
    earlier_blocks_[block].push_back(medium_.get(block));
    PackedBlock after;
    if (garbage != nullptr) {
      Block noise;
      garbage->fill(noise);
      after = PackedBlock(Compressed{.payload = noise, .cost = 0});
    }
    medium_.set(block, std::move(after));
  }
}

void VolatileMedium::resize(std::uint64_t blocks) {
  const std::uint64_t before = medium_.size();
  if (blocks == before) return;
  if (blocks < before) trim({blocks, before - blocks}, nullptr);
  earlier_sizes_.push_back(before);
  medium_.set_size(blocks);
}

void VolatileMedium::flip_bit(std::uint64_t block, std::uint32_t bit) {
  const auto flipped = [&](const PackedBlock& contents) {
    Block bytes = unpack(contents);
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    return PackedBlock(packing_, bytes);
  };
  medium_.set(block, flipped(medium_.get(block)));
  if (const auto found = earlier_blocks_.find(block); found != earlier_blocks_.end()) {
    for (PackedBlock& version : found->second) version = flipped(version);
  }
}

void VolatileMedium::flush() {
  earlier_blocks_.clear();
  earlier_sizes_.clear();
}

void VolatileMedium::settle_blocks(Survival survival, Dice& dice) {
  // Each loss draws its own odds. With fixed ones, "everything but one block arrived" would almost
  // never come up, and that is where ordering bugs show.
  constexpr std::array<unsigned, 6> kKeepPercents{0, 10, 50, 75, 90, 97};
  constexpr std::array<unsigned, 4> kTearPercents{0, 25, 50, 100};
  const unsigned keep_percent = kKeepPercents[dice.below(kKeepPercents.size())];
  const unsigned tear_percent = kTearPercents[dice.below(kTearPercents.size())];

  for (auto& [block, versions] : std::exchange(earlier_blocks_, {})) {
    if (survival == Survival::keep_all || block >= medium_.size()) continue;
    if (survival == Survival::drop_all) {
      medium_.set(block, versions.front());
    } else if (dice.chance(keep_percent)) {
      continue;
    } else if (dice.chance(tear_percent)) {
      versions.push_back(medium_.get(block));
      medium_.set(block, tear(versions, dice));
    } else {
      medium_.set(block, versions[dice.below(versions.size())]);
    }
  }
}

void VolatileMedium::settle_size(Survival survival, Dice& dice) {
  const std::vector<std::uint64_t> sizes = std::exchange(earlier_sizes_, {});
  if (sizes.empty() || survival == Survival::keep_all) return;
  if (survival == Survival::drop_all) {
    medium_.set_size(sizes.front());
  } else if (dice.chance(50)) {
    medium_.set_size(sizes[dice.below(sizes.size())]);
  }
}

Block VolatileMedium::unpack(const PackedBlock& contents) const {
  Block bytes;
  contents.unpack(packing_.codec, bytes);
  return bytes;
}

PackedBlock VolatileMedium::tear(const Versions& versions, Dice& dice) const {
  Block torn;
  for (std::size_t sector = 0; sector < kSectorsPerBlock; ++sector) {
    copy_sector(unpack(versions[dice.below(versions.size())]), sector, torn);
  }
  return {packing_, torn};
}

}  // namespace deltaleaf::emu

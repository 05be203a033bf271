#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "deltaleaf/emulator.h"
#include "flash/block_map.h"
#include "flash/erase_units.h"

namespace deltaleaf {
namespace {

using emu::BlockMap;
using emu::EraseUnits;

constexpr std::uint64_t kDefaultUnits = 512;
constexpr std::uint64_t kFewestUnits = 8;
constexpr std::uint64_t kFewestMappingUnits = 4;
constexpr std::uint64_t kLargestMappingUnit = BlockMap::kGroupBlocks * kBlockSize;
constexpr std::uint64_t kLargestSize = EmulatedDrive::kMaxBlocks * kBlockSize;
constexpr std::uint32_t kMostSparePercent = 90;

Status check_range(const std::string& what, std::uint64_t value, std::uint64_t least,
                   std::uint64_t most) {
  if (value >= least && value <= most) return {};
  return Error(ErrorCode::invalid_argument,
               "the flash's " + what + " must be " + std::to_string(least) + " to " +
                   std::to_string(most) + ", not " + std::to_string(value));
}

Result<FlashOptions> resolve(FlashOptions options) {
  const std::uint64_t mapping = options.mapping_unit;
  if (!std::has_single_bit(mapping) || mapping < kBlockSize || mapping > kLargestMappingUnit) {
    return Error(ErrorCode::invalid_argument,
                 "the flash's mapping unit must be a power of two from 4 KiB to 256 KiB, not " +
                     std::to_string(mapping) + " bytes");
  }
  const std::uint64_t least_unit = kFewestMappingUnits * mapping;
  if (options.erase_unit == 0) {
    options.erase_unit = std::max(least_unit, options.size / kDefaultUnits);
  }
  for (const Status& status :
       {check_range("size in bytes", options.size, kFewestUnits * least_unit, kLargestSize),
        check_range("spare area in percent", options.spare_percent, 0, kMostSparePercent),
        check_range("erase unit in bytes (four mapping units to an eighth of its size)",
                    options.erase_unit, least_unit, options.size / kFewestUnits)}) {
    if (!status) return status;
  }
  return options;
}

}  // namespace

struct FlashMeter::State {
  explicit State(const FlashOptions& resolved)
      : options(resolved),
        mapped_blocks(static_cast<std::uint32_t>(options.mapping_unit / kBlockSize)),
        capacity(std::min(
            options.size * (100 - options.spare_percent) / 100,
            (options.size / options.erase_unit - EraseUnits::kAlwaysSpare) * options.erase_unit)),
        units(options.size / options.erase_unit, options.erase_unit) {}

  [[nodiscard]] Status admit(std::uint64_t block, std::span<const std::uint32_t> costs) const {
    std::uint64_t space = units.live_bytes();
    for (const std::uint32_t cost : costs) {
      if (cost == 0 || cost > 2 * kBlockSize) {
        return check_range("cost of a block", cost, 1, 2 * kBlockSize);
      }
      space = space + cost - map.cost_of(block++);
    }
    if (space <= capacity) return {};
    return Error(ErrorCode::no_space, "the data does not fit on the emulated flash, which holds " +
                                          std::to_string(capacity) +
                                          " bytes beside its spare area");
  }

  /// Writes again the other blocks of the mapping unit, from `first` up to `end`.
  void rewrite(std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t block = first; block != end; ++block) {
      const emu::SlotId id = map.slot_of(block);
      if (const std::uint32_t cost = units.remove(map, id); cost != 0) units.add(map, id, cost);
    }
  }

  [[nodiscard]] bool holds_any(std::uint64_t first, std::uint64_t end) const {
    while (first != end && map.cost_of(first) == 0) ++first;
    return first != end;
  }

  [[nodiscard]] std::uint64_t round_down(std::uint64_t block) const {
    return block - block % mapped_blocks;
  }
  [[nodiscard]] std::uint64_t round_up(std::uint64_t block) const {
    return round_down(block + mapped_blocks - 1);
  }

  FlashOptions options;
  std::uint32_t mapped_blocks;
  std::uint64_t capacity;
  BlockMap map;
  EraseUnits units;
  /// What adopt() added to the counts of `units`.
  std::uint64_t adopted_bytes = 0;
  std::uint64_t adopted_erases = 0;
};

Result<FlashMeter> FlashMeter::create(const FlashOptions& options) {
  const Result<FlashOptions> resolved = resolve(options);
  if (!resolved) return resolved.status();
  return FlashMeter(std::make_unique<State>(*resolved));
}

FlashMeter::FlashMeter(std::unique_ptr<State> state) : state_(std::move(state)) {}
FlashMeter::FlashMeter(const FlashMeter& other) : state_(std::make_unique<State>(*other.state_)) {}
FlashMeter::FlashMeter(FlashMeter&& other) noexcept = default;
FlashMeter::~FlashMeter() = default;

FlashMeter& FlashMeter::operator=(FlashMeter other) noexcept {
  state_ = std::move(other.state_);
  return *this;
}

Status FlashMeter::write(std::uint64_t block, std::span<const std::uint32_t> costs) {
  State& flash = *state_;
  if (Status status = flash.admit(block, costs); !status || costs.empty()) return status;
  const std::uint64_t end = block + costs.size();
  // The old blocks all go first, or a request could pass the capacity on its way to fitting.
  for (std::uint64_t at = block; at != end; ++at) {
    flash.units.remove(flash.map, flash.map.slot_of(at));
  }
  flash.rewrite(flash.round_down(block), block);
  for (const std::uint32_t cost : costs) {
    flash.units.add(flash.map, flash.map.slot_of(block++), cost);
  }
  flash.rewrite(end, flash.round_up(end));
  return {};
}

Status FlashMeter::adopt(std::uint64_t block, std::span<const std::uint32_t> costs) {
  const std::uint64_t bytes_before = bytes_written();
  const std::uint64_t erases_before = erases();
  Status status = write(block, costs);
  state_->adopted_bytes += bytes_written() - bytes_before;
  state_->adopted_erases += erases() - erases_before;
  return status;
}

void FlashMeter::trim(BlockRange range) {
  State& flash = *state_;
  std::uint64_t block = range.block;
  std::uint64_t end = block + std::min(range.count, UINT64_MAX - BlockMap::kGroupBlocks - block);
  if (flash.holds_any(flash.round_down(block), block)) block = flash.round_up(block);
  if (flash.holds_any(end, flash.round_up(end))) end = flash.round_down(end);
  // Only the groups in the map are visited: a trim may cover terabytes that were never written.
  while ((block = flash.map.next_mapped(block).value_or(end)) < end) {
    do {
      flash.units.remove(flash.map, flash.map.slot_of(block++));
    } while (block < end && block % BlockMap::kGroupBlocks != 0);
    flash.map.drop_group_if_empty(block - 1);
  }
}

const FlashOptions& FlashMeter::options() const { return state_->options; }
std::uint64_t FlashMeter::capacity() const { return state_->capacity; }
std::uint64_t FlashMeter::space() const { return state_->units.live_bytes(); }

std::uint64_t FlashMeter::bytes_written() const {
  return state_->units.bytes_written() - state_->adopted_bytes;
}

std::uint64_t FlashMeter::erases() const { return state_->units.erases() - state_->adopted_erases; }

}  // namespace deltaleaf

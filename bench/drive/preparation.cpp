#include "drive/preparation.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <stdexcept>

#include "drive/target/filling.h"
#include "drive/target/raw_device.h"
#include "program/sizes.h"
#include "util/check.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr unsigned kMaxPercent = 95;

void announce_fill(const Target& target, BlockRange range) {
  std::cerr << "Preconditioning " << target.path << ": filling "
            << program::format_size(range.count * kBlockSize)
            << ", then overwriting as much at random.\n";
}

}  // namespace

Preparation::Preparation(Target target, const DriveSettings& settings)
    : target_(std::move(target)), percent_(settings.precondition), fill_(fill_of(target_.path)) {
  const bool raw = target_.kind == Target::Kind::block_device;
  if (raw) check_may_overwrite(target_.path, settings.erase);
  if (percent_ == 0) return;
  if (percent_ > kMaxPercent) {
    throw std::runtime_error("--precondition can be at most " + std::to_string(kMaxPercent) +
                             ", which leaves the engines some room");
  }
  if (target_.emulated()) {
    if (target_.flash.size != 0) return;
    throw std::runtime_error(
        "--precondition needs a real drive, or a deltaleaf-emu mount with --flash-size");
  }
  if (raw && !settings.erase) {
    throw std::runtime_error("--precondition overwrites " + target_.path + ", so it needs --erase");
  }
  if (!raw && !target_.disk) throw std::runtime_error("--precondition: " + target_.why_no_disk);
}

std::shared_ptr<Preparation::Fill> Preparation::fill_of(const std::string& path) {
  static std::map<std::string, std::weak_ptr<Fill>> fills;
  std::shared_ptr<Fill> fill = fills[path].lock();
  if (!fill) fills[path] = fill = std::make_shared<Fill>();
  return fill;
}

void Preparation::run(const std::optional<PhysicalSpace>& flash) {
  const std::uint64_t flash_bytes = flash && flash->capacity > 0 ? flash->capacity : UINT64_MAX;
  if (fill_->percent != percent_) *fill_ = {};
  if (target_.kind == Target::Kind::block_device) {
    prepare_block_device(flash_bytes);
  } else if (fill_->percent != percent_) {
    fill_directory(flash_bytes);
  }
  fill_->percent = percent_;
}

void Preparation::prepare_block_device(std::uint64_t flash_bytes) {
  const std::shared_ptr<Device> device =
      checked(open_file_device(target_.path, {.create_if_missing = false}));
  wipe(*device, fill_->blocks);
  const std::uint64_t blocks = device->block_count();
  if (fill_->percent != percent_) {
    // At the far end, since a store grows from the near one.
    const std::uint64_t count = std::min(blocks, flash_bytes / kBlockSize) * percent_ / 100;
    if (count + 2 * kEdgeBlocks > blocks) {
      throw std::runtime_error("--precondition leaves under 32 MiB of " + target_.path + " free");
    }
    const BlockRange range{blocks - kEdgeBlocks - count, count};
    announce_fill(target_, range);
    fill_and_age(*device, range);
    fill_->blocks = range;
  }
  if (target_.disk && target_.disk->number("queue/discard_max_bytes") > 0) {
    fullness_ = Fullness{static_cast<double>(percent_), "device"};
  }
}

void Preparation::fill_directory(std::uint64_t flash_bytes) {
  const Usage usage = file_system_usage(target_.path);
  const std::uint64_t wanted = std::min(usage.used + usage.available, flash_bytes) / 100 * percent_;
  const BlockRange range{0, (wanted - std::min(wanted, usage.used)) / kBlockSize};
  if (range.count == 0) {
    std::cerr << target_.path << " is over " << percent_ << "% full already: nothing to fill.\n";
    return;
  }
  announce_fill(target_, range);
  std::shared_ptr<Device> file = open_nameless_file(target_.path, range.count);
  fill_and_age(*file, range);
  fill_->file = std::move(file);
}

}  // namespace deltaleaf::bench::drive

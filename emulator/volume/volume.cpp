#include "volume/volume.h"

#include <stdexcept>

#include "volume/catalog.h"

namespace deltaleaf::emu {
namespace {

std::optional<FlashMeter> make_flash(const FlashOptions& options) {
  if (options == FlashOptions()) return std::nullopt;
  if (options.size == 0) throw std::invalid_argument("the flash's options need --flash-size");
  Result<FlashMeter> flash = FlashMeter::create(options);
  if (!flash) throw std::invalid_argument(flash.error().message());
  return *std::move(flash);
}

// Bad options must be refused before an image file is made.
const std::filesystem::path& image_once_valid(const VolumeOptions& options) {
  const Status status = check_packing(options.packing.value_or(Packing()));
  if (!status) throw std::invalid_argument(status.error().message());
  make_flash(options.flash);
  return options.image;
}

std::string as_flags(const Packing& packing) {
  return "--codec " + std::string(to_string(packing.codec)) + " --level " +
         std::to_string(packing.level) + " --min-stored-size " +
         std::to_string(packing.min_stored_size) + " --rounding " +
         std::to_string(packing.rounding) + " --block-overhead " +
         std::to_string(packing.block_overhead);
}

}  // namespace

Volume::Volume(const VolumeOptions& options) try
    : drive_{Image(image_once_valid(options)), options.packing.value_or(Packing()),
             options.physical_capacity, make_flash(options.flash)},
      tree_(drive_) {
  load(options.packing);
} catch (const DamagedImage& damage) {
  throw std::runtime_error("the image " + options.image.string() + " is damaged: " + damage.what());
}

void Volume::load(const std::optional<Packing>& wanted) {
  const std::vector<std::byte> catalog = drive_.image.read_catalog();
  if (catalog.empty()) {
    unsaved_ = true;
    return;
  }
  drive_.image.adopt(decode_catalog(catalog, drive_.packing, tree_));
  if (wanted && *wanted != drive_.packing) {
    throw std::invalid_argument("the image " + drive_.image.path().string() + " was made with " +
                                as_flags(drive_.packing) + "; leave these options out");
  }
}

void Volume::save() {
  if (!unsaved_ || !drive_.image.persistent()) return;
  drive_.image.save(encode_catalog(drive_.packing, tree_).bytes());
  unsaved_ = false;
}

}  // namespace deltaleaf::emu

#include "drive/nvme/fake_scaleflux.h"

#include <algorithm>
#include <string_view>

#include "drive/nvme/layout.h"
#include "util/check.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::uint64_t kCounterUnit = 393'216;
constexpr std::uint64_t kCapacity = std::uint64_t{1} << 40;
// An earlier life. The vendor's counters saw only part of it, so lifetime totals give a wrong unit.
constexpr std::uint64_t kEarlierSmartBytes = 7'654'321'098'765;
constexpr std::uint64_t kEarlierHostBytes = 6'543'210'987'654;
constexpr std::uint64_t kEarlierMediaBytes = 3'210'987'654'321;

void store_text(Page& page, Field field, std::string_view text) {
  std::fill_n(&page.at(field.offset), field.width, ' ');
  std::ranges::copy(text, &page.at(field.offset));
}

}  // namespace

FakeScaleFlux::FakeScaleFlux(std::function<EmulatorCounters()> truth, const FlashOptions& flash)
    : truth_(std::move(truth)),
      flash_(flash),
      capacity_(flash.size == 0 ? kCapacity : checked(FlashMeter::create(flash)).capacity()) {}

std::optional<Page> FakeScaleFlux::identify_controller() {
  Page page(identify::kSize);
  store(page, identify::kVendor, scaleflux::kVendor);
  store_text(page, identify::kSerial, "0");
  store_text(page, identify::kModel, "fake ScaleFlux drive, on the emulator");
  store_text(page, identify::kFirmware, "0");
  return page;
}

std::optional<Page> FakeScaleFlux::identify_namespace() {
  Page page(identify::kSize);
  store(page, identify::kDeallocationFeatures, 1);
  return page;
}

std::optional<Page> FakeScaleFlux::get_log(const LogRequest& request) {
  const EmulatorCounters& counts = published();
  Page page(request.size);
  if (request.id == smart::kLog.id) {
    store(page, smart::kHost, (kEarlierSmartBytes + counts.host_bytes_written) / smart::kUnit + 1);
  } else if (request.id == scaleflux::kLog.id) {
    store(page, scaleflux::kHost, (kEarlierHostBytes + counts.host_bytes_written) / kCounterUnit);
    const std::uint64_t media =
        flash_.size == 0 ? counts.physical_bytes_written : counts.flash_bytes_written;
    store(page, scaleflux::kMedia, (kEarlierMediaBytes + media) / kCounterUnit);
  } else {
    return std::nullopt;
  }
  return page;
}

std::optional<Page> FakeScaleFlux::query_scaleflux_capacity() {
  const std::uint64_t free = capacity_ - std::min(capacity_, published().physical_space);
  Page page(scaleflux::kCapacitySize);
  store(page, scaleflux::kFreeSectors, free / scaleflux::kSectorSize);
  store(page, scaleflux::kProvisionedSectors, capacity_ / scaleflux::kSectorSize);
  store(page, scaleflux::kMappingUnitBlocks, flash_.mapping_unit / kBlockSize);
  return page;
}

const EmulatorCounters& FakeScaleFlux::published() {
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> lateness(kLateSeconds);
  for (; !unpublished_.empty() && now - unpublished_.front().first >= lateness;
       unpublished_.pop_front()) {
    published_ = unpublished_.front().second;
  }
  unpublished_.emplace_back(now, truth_());
  return published_;
}

}  // namespace deltaleaf::bench::drive

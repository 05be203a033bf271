#include "drive/nvme/identity.h"

#include "drive/nvme/layout.h"
#include "drive/text.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::uint64_t kTrimmedReadMask = 0x7;
constexpr std::uint64_t kTrimmedReadsZeros = 0x1;

constexpr std::uint16_t kDeviceWithMovedSpaceLog = 0x0020;
constexpr LogRequest kSpaceLog{0xC2, 152};
constexpr LogRequest kMovedSpaceLog{0xD2, 152};
constexpr Field kLogTotalSectors{80, 8};
constexpr Field kLogFreeSectors{88, 8};

std::string load_text(const Page& page, Field field) {
  return to_ascii({reinterpret_cast<const char*>(&page.at(field.offset)), field.width});
}

std::optional<PhysicalSpace> space_in(const std::optional<Page>& page, Field total_field,
                                      Field free_field) {
  if (!page) return std::nullopt;
  const std::uint64_t total = load(*page, total_field);
  const std::uint64_t free = load(*page, free_field);
  if (total == 0 || total > UINT64_MAX / scaleflux::kSectorSize || free > total) return {};
  return PhysicalSpace{(total - free) * scaleflux::kSectorSize, total * scaleflux::kSectorSize};
}

}  // namespace

bool is_scaleflux(std::uint16_t pci_vendor) {
  return pci_vendor == scaleflux::kVendor || pci_vendor == scaleflux::kOtherVendor;
}

std::optional<Identity> read_identity(AdminCommands& admin, std::uint16_t pci_device) {
  const std::optional<Page> controller = admin.identify_controller();
  if (!controller) return std::nullopt;
  Identity identity{.pci_vendor = static_cast<std::uint16_t>(load(*controller, identify::kVendor)),
                    .pci_device = pci_device,
                    .model = load_text(*controller, identify::kModel),
                    .serial = load_text(*controller, identify::kSerial),
                    .firmware = load_text(*controller, identify::kFirmware)};
  if (const std::optional<Page> page = admin.identify_namespace()) {
    identity.endurance_group = static_cast<std::uint16_t>(load(*page, identify::kEnduranceGroup));
    identity.trimmed_reads_zeros =
        (load(*page, identify::kDeallocationFeatures) & kTrimmedReadMask) == kTrimmedReadsZeros;
  }
  return identity;
}

std::optional<PhysicalSpace> read_physical_space(AdminCommands& admin, const Identity& identity) {
  if (!is_scaleflux(identity.pci_vendor)) return std::nullopt;
  const std::optional<PhysicalSpace> space = space_in(
      admin.query_scaleflux_capacity(), scaleflux::kProvisionedSectors, scaleflux::kFreeSectors);
  if (space) return space;
  const bool moved = identity.pci_device == kDeviceWithMovedSpaceLog;
  return space_in(admin.get_log(moved ? kMovedSpaceLog : kSpaceLog), kLogTotalSectors,
                  kLogFreeSectors);
}

}  // namespace deltaleaf::bench::drive

#include "drive/nvme/identity.h"

#include <algorithm>

#include "deltaleaf/device.h"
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

std::vector<Uuid> read_uuids(AdminCommands& admin) {
  std::vector<Uuid> uuids;
  const Page page = admin.identify_uuids().value_or(Page());
  for (std::size_t at = identify::kUuidEntrySize; at < page.size();
       at += identify::kUuidEntrySize) {
    Uuid uuid{};
    std::copy_n(&page.at(at + identify::kUuidInEntry), uuid.size(), uuid.begin());
    if (uuid == Uuid{}) break;
    uuids.push_back(uuid);
  }
  return uuids;
}

std::optional<std::uint64_t> read_mapping_unit(AdminCommands& admin) {
  constexpr std::uint64_t kMostPlausibleBlocks = 1024;
  const std::optional<Page> page = admin.query_scaleflux_capacity();
  const std::uint64_t blocks = page ? load(*page, scaleflux::kMappingUnitBlocks) : 0;
  if (blocks == 0 || blocks > kMostPlausibleBlocks) return std::nullopt;
  return blocks * kBlockSize;
}

}  // namespace

std::uint8_t Identity::index_of(const Uuid& uuid) const {
  // Some Solidigm drives list a UUID with its bytes reversed.
  const auto found = std::ranges::find_if(uuids, [&](const Uuid& listed) {
    return listed == uuid || std::equal(listed.rbegin(), listed.rend(), uuid.begin());
  });
  return found == uuids.end() ? 0 : static_cast<std::uint8_t>(found - uuids.begin() + 1);
}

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
  identity.uuids = read_uuids(admin);
  if (is_scaleflux(identity.pci_vendor)) identity.mapping_unit = read_mapping_unit(admin);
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

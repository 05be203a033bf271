#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drive/counters/source.h"
#include "drive/nvme/admin.h"

namespace deltaleaf::bench::drive {

using Uuid = std::array<std::uint8_t, 16>;

struct Identity {
  std::uint16_t pci_vendor = 0;
  /// Not in the Identify data, and 0 where sysfs lacks it.
  std::uint16_t pci_device = 0;
  std::string model;
  std::string serial;
  std::string firmware;
  /// 0 if the namespace is in none.
  std::uint16_t endurance_group = 0;
  bool trimmed_reads_zeros = false;
  /// In bytes. Only ScaleFlux drives say.
  std::optional<std::uint64_t> mapping_unit;
  /// Those whose vendor logs the drive has, in the drive's order.
  std::vector<Uuid> uuids;

  /// For LogRequest::uuid_index.
  [[nodiscard]] std::uint8_t index_of(const Uuid& uuid) const;
};

bool is_scaleflux(std::uint16_t pci_vendor);

/// Nothing if the device does not answer as an NVMe drive.
std::optional<Identity> read_identity(AdminCommands& admin, std::uint16_t pci_device = 0);

/// Nothing unless it is a ScaleFlux drive that reports its flash.
std::optional<PhysicalSpace> read_physical_space(AdminCommands& admin, const Identity& identity);

}  // namespace deltaleaf::bench::drive

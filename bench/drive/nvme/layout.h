#pragma once

#include <cstddef>
#include <cstdint>

#include "drive/nvme/admin.h"

// Where the drives keep what the bench reads. Offsets and widths are in bytes.

namespace deltaleaf::bench::drive {

struct Field {
  std::size_t offset;
  std::size_t width;
};

/// A value that needs more than 64 bits reads as UINT64_MAX.
inline std::uint64_t load(const Page& page, Field field) {
  std::uint64_t value = 0;
  for (std::size_t i = field.width; i-- > 0;) {
    if (value >> 56 != 0) return UINT64_MAX;
    value = value << 8 | page.at(field.offset + i);
  }
  return value;
}

inline void store(Page& page, Field field, std::uint64_t value) {
  for (std::size_t i = 0; i < field.width; ++i, value >>= 8) {
    page.at(field.offset + i) = static_cast<std::uint8_t>(value);
  }
}

namespace identify {
inline constexpr std::size_t kSize = 4096;
inline constexpr Field kVendor{0, 2};
inline constexpr Field kSerial{4, 20};
inline constexpr Field kModel{24, 40};
inline constexpr Field kFirmware{64, 8};
// In the namespace's page.
inline constexpr Field kDeallocationFeatures{33, 1};
inline constexpr Field kEnduranceGroup{102, 2};
// In the list of UUIDs, whose entries are numbered from 1.
inline constexpr std::size_t kUuidEntrySize = 32;
inline constexpr std::size_t kUuidInEntry = 16;
}  // namespace identify

namespace smart {
inline constexpr LogRequest kLog{0x02, 512};
inline constexpr Field kHost{48, 16};
inline constexpr std::uint64_t kUnit = 512'000;
}  // namespace smart

namespace scaleflux {
inline constexpr std::uint16_t kVendor = 0xcc53;
inline constexpr std::uint16_t kOtherVendor = 0x1dfd;
inline constexpr LogRequest kLog{0xCA, 276};
inline constexpr Field kMedia{137, 6};
inline constexpr Field kHost{149, 6};

inline constexpr std::uint64_t kSectorSize = 512;
inline constexpr std::uint8_t kCapacityOpcode = 0xD3;
inline constexpr std::size_t kCapacitySize = 88;
/// Older drivers end the reply before the mapping unit.
inline constexpr std::size_t kShortCapacitySize = 56;
inline constexpr Field kFreeSectors{0, 8};
inline constexpr Field kProvisionedSectors{16, 8};
inline constexpr Field kMappingUnitBlocks{56, 8};
}  // namespace scaleflux

}  // namespace deltaleaf::bench::drive

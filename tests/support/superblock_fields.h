#pragma once

#include <cstdint>
#include <string>

#include "support/stores.h"

// What tests need to know of a closed store, at the offsets that docs/format.md gives.
namespace deltaleaf::test {

inline std::uint64_t stored_number(Device& device, std::uint64_t block, std::size_t offset,
                                   std::size_t size) {
  const std::string bytes = read_blocks(device, block);
  std::uint64_t number = 0;
  while (size > 0) number = number << 8 | static_cast<unsigned char>(bytes[offset + --size]);
  return number;
}

inline std::uint64_t newest_superblock(Device& device) {
  return stored_number(device, 0, 32, 8) >= stored_number(device, 64, 32, 8) ? 0 : 64;
}

/// Also the number of branches above each twig.
inline std::uint64_t root_level(Device& device) {
  return stored_number(device, newest_superblock(device), 20, 4);
}

inline std::uint64_t free_map_root(Device& device) {
  return stored_number(device, newest_superblock(device), 88, 8);
}

inline std::uint64_t free_map_index(Device& device) {
  return stored_number(device, free_map_root(device), 8, 8);
}

inline std::uint64_t first_free_map_page(Device& device) {
  return stored_number(device, free_map_index(device), 0, 8);
}

}  // namespace deltaleaf::test

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "deltaleaf/emulator.h"

namespace deltaleaf::emu {

/// What removed files cost. An LSM tree writes most of its bytes to files that are soon gone, so
/// they are kept, in groups by name: "db/000012.sst" counts under "db/*.sst".
class RemovedFiles {
 public:
  struct Group {
    std::uint64_t files = 0;
    EmulatorCounters counters;
  };

  void add(std::string_view path, const EmulatorCounters& counters);
  [[nodiscard]] const std::map<std::string, Group>& groups() const { return groups_; }

 private:
  std::map<std::string, Group> groups_;
};

}  // namespace deltaleaf::emu

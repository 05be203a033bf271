#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>
#include <vector>

#include "drive/nvme/admin.h"

namespace deltaleaf::bench::drive {

/// Writes a little-endian number by its bare offset, so that tests do not share the bench's layout.
inline void put(Page& page, std::size_t offset, std::size_t width, std::uint64_t value) {
  page.resize(std::max(page.size(), offset + width));
  for (std::size_t i = 0; i < width; ++i, value >>= 8) {
    page[offset + i] = static_cast<std::uint8_t>(value);
  }
}

/// A drive that gives the pages it was handed, and records what it was asked.
struct ScriptedAdmin final : AdminCommands {
  std::optional<Page> identify_controller() override { return sized(controller, 4096); }
  std::optional<Page> identify_namespace() override { return sized(name_space, 4096); }
  std::optional<Page> identify_uuids() override { return std::nullopt; }

  std::optional<Page> get_log(const LogRequest& request) override {
    if (denied) throw std::runtime_error("Permission denied");
    groups_asked[request.id] = request.endurance_group;
    if (!logs.contains(request.id)) return std::nullopt;
    return sized(logs[request.id], request.size);
  }

  std::optional<Page> query_scaleflux_capacity() override {
    ++capacity_queries;
    if (capacity.empty()) return std::nullopt;
    return sized(capacity, 88);
  }

  static Page sized(Page page, std::size_t size) {
    page.resize(size);
    return page;
  }

  Page controller;
  Page name_space;
  Page capacity;
  std::map<int, Page> logs;
  bool denied = false;
  /// By log id.
  std::map<int, int> groups_asked;
  int capacity_queries = 0;
};

}  // namespace deltaleaf::bench::drive

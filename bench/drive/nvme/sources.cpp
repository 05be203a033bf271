#include "drive/nvme/sources.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "drive/nvme/layout.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr double kMediaSettleSeconds = 30;
constexpr double kSmartSettleSeconds = 0.5;

/// Nothing for a count so large that it can only be filler, such as all ones.
std::optional<Tally> load_tally(const Page& page, Field field, std::uint64_t unit) {
  const std::uint64_t count = load(page, field);
  if (count >= UINT64_MAX / unit) return std::nullopt;
  return Tally{count * unit, unit};
}

std::optional<Reading> both(std::optional<Tally> host, std::optional<Tally> media) {
  if (!host || !media) return std::nullopt;
  return Reading{.host = *host, .media = media};
}

std::optional<Reading> read_smart(AdminCommands& admin, const Identity& /*identity*/) {
  const std::optional<Page> page = admin.get_log(smart::kLog);
  const std::optional<Tally> host =
      page ? load_tally(*page, smart::kHost, smart::kUnit) : std::nullopt;
  if (!host) return std::nullopt;
  return Reading{.host = *host};
}

/// ScaleFlux and DapuStor keep their counters at the same offsets, and neither gives the unit.
std::optional<Reading> read_steps(AdminCommands& admin, const Identity& identity,
                                  const LogRequest& log) {
  const std::optional<Page> page = admin.get_log(log);
  std::optional<Reading> reading = page ? read_smart(admin, identity) : std::nullopt;
  if (!page || !reading) return std::nullopt;
  reading->uncalibrated = Steps{load(*page, scaleflux::kHost), load(*page, scaleflux::kMedia)};
  return reading;
}

std::optional<Reading> read_scaleflux(AdminCommands& admin, const Identity& identity) {
  if (!is_scaleflux(identity.pci_vendor)) return std::nullopt;
  return read_steps(admin, identity, scaleflux::kLog);
}

std::optional<Reading> read_dapustor(AdminCommands& admin, const Identity& identity) {
  constexpr std::uint16_t kDapuStor = 0x1e3b;
  if (identity.pci_vendor != kDapuStor) return std::nullopt;
  return read_steps(admin, identity, {0xCA, 156});
}

std::optional<Reading> read_ocp(AdminCommands& admin, const Identity& identity) {
  // Other drives put other things in this log. Only the GUID at its end tells.
  constexpr std::array<std::uint8_t, 16> kGuid{0xC5, 0xAF, 0x10, 0x28, 0xEA, 0xBF, 0xF2, 0xA4,
                                               0x9C, 0x4F, 0x6F, 0x7C, 0xC9, 0x14, 0xD5, 0xAF};
  constexpr Uuid kOcpUuid{0xC1, 0x94, 0xD5, 0x5B, 0xE0, 0x94, 0x47, 0x94,
                          0xA2, 0x1D, 0x29, 0x99, 0x8F, 0x56, 0xBE, 0x6F};
  const std::optional<Page> page =
      admin.get_log({.id = 0xC0, .size = 512, .uuid_index = identity.index_of(kOcpUuid)});
  if (!page || !std::equal(kGuid.rbegin(), kGuid.rend(), page->rbegin())) return std::nullopt;
  const std::optional<Reading> standard = read_smart(admin, identity);
  if (!standard) return std::nullopt;
  return both(standard->host, load_tally(*page, {0, 16}, 1));
}

std::optional<Tally> find_intel_item(const Page& page, std::uint8_t id) {
  constexpr std::size_t kItemSize = 12;
  constexpr std::uint64_t kUnit = std::uint64_t{32} << 20;
  for (std::size_t item = 0; item + kItemSize <= page.size(); item += kItemSize) {
    if (page[item] == id) return load_tally(page, {item + 5, 6}, kUnit);
  }
  return std::nullopt;
}

std::optional<Reading> read_intel(AdminCommands& admin, const Identity& identity) {
  constexpr std::uint16_t kIntel = 0x8086;
  constexpr std::uint16_t kSolidigm = 0x025e;
  if (identity.pci_vendor != kIntel && identity.pci_vendor != kSolidigm) return std::nullopt;
  constexpr Uuid kSolidigmUuid{0x96, 0x19, 0x58, 0x6E, 0xC1, 0x1B, 0x43, 0xAD,
                               0xAA, 0xAA, 0x65, 0x41, 0x87, 0xF6, 0xBB, 0xB2};
  const std::optional<Page> page =
      admin.get_log({.id = 0xCA, .size = 512, .uuid_index = identity.index_of(kSolidigmUuid)});
  if (!page) return std::nullopt;
  return both(find_intel_item(*page, 0xF5), find_intel_item(*page, 0xF4));
}

std::optional<Reading> read_fdp(AdminCommands& admin, const Identity& identity) {
  if (identity.endurance_group == 0) return std::nullopt;
  const std::optional<Page> page = admin.get_log({0x22, 64, identity.endurance_group});
  if (!page) return std::nullopt;
  return both(load_tally(*page, {0, 16}, 1), load_tally(*page, {16, 16}, 1));
}

std::optional<Reading> read_endurance_group(AdminCommands& admin, const Identity& identity) {
  constexpr std::uint64_t kUnit = 1'000'000'000;
  if (identity.endurance_group == 0) return std::nullopt;
  const std::optional<Page> page = admin.get_log({0x09, 512, identity.endurance_group});
  if (!page) return std::nullopt;
  return both(load_tally(*page, {64, 16}, kUnit), load_tally(*page, {80, 16}, kUnit));
}

struct Kind {
  std::string_view name;
  std::optional<Reading> (*read)(AdminCommands&, const Identity&);
};

constexpr std::array kKinds{Kind{"scaleflux", read_scaleflux},
                            Kind{"ocp", read_ocp},
                            Kind{"dapustor", read_dapustor},
                            Kind{"intel", read_intel},
                            Kind{"fdp", read_fdp},
                            Kind{"endurance-group", read_endurance_group},
                            Kind{"smart", read_smart}};

/// A drive may return the log and leave a counter that it does not keep at zero.
bool has_idle_media_counter(const Reading& reading) {
  return (reading.media && reading.media->bytes == 0) ||
         (reading.uncalibrated && reading.uncalibrated->media == 0);
}

}  // namespace

std::vector<std::string> nvme_source_names() {
  std::vector<std::string> names(kKinds.size());
  std::ranges::transform(kKinds, names.begin(), &Kind::name);
  return names;
}

std::optional<CounterSource> find_nvme_source(const std::shared_ptr<AdminCommands>& admin,
                                              const Identity& identity, std::string_view name) {
  for (const Kind& kind : kKinds) {
    if (name != "auto" && name != kind.name) continue;
    const std::optional<Reading> first = kind.read(*admin, identity);
    if (!first || (name == "auto" && has_idle_media_counter(*first))) continue;
    const auto read = [admin, identity, kind] {
      if (const std::optional<Reading> reading = kind.read(*admin, identity)) return *reading;
      throw std::runtime_error("the drive stopped giving its " + std::string(kind.name) + " log");
    };
    return CounterSource{std::string(kind.name),
                         first->counts_media() ? kMediaSettleSeconds : kSmartSettleSeconds, read};
  }
  return std::nullopt;
}

}  // namespace deltaleaf::bench::drive

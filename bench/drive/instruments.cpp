#include "drive/instruments.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "drive/counters/command.h"
#include "drive/nvme/fake_scaleflux.h"
#include "drive/nvme/sources.h"
#include "util/check.h"
#include "util/text.h"

namespace deltaleaf::bench::drive {
namespace {

void check_choice(const DriveSettings& settings) {
  std::vector<std::string> names = nvme_source_names();
  names.insert(names.begin(), {"auto", "off"});
  names.insert(names.end(), {"kernel", "emulator", "fake-scaleflux"});
  if (std::ranges::find(names, settings.counters) == names.end()) {
    throw std::runtime_error("--counters: " + quote(settings.counters) + " is not one of " +
                             join(names, ", "));
  }
  if (!settings.counter_command.empty() && settings.counters != "auto") {
    throw std::runtime_error("give either --counters or --counter-command");
  }
  if (!settings.counter_command.empty() && settings.device == "emu") {
    throw std::runtime_error("--counter-command needs a directory or block device as --device");
  }
}

Instruments nvme_instruments(const std::shared_ptr<AdminCommands>& admin, std::string_view choice,
                             std::uint16_t pci_device = 0) {
  const std::optional<Identity> identity = read_identity(*admin, pci_device);
  if (!identity) return {};
  return {
      .identity = identity,
      .source = find_nvme_source(admin, *identity, choice),
      .physical_space = [admin, known = *identity] { return read_physical_space(*admin, known); }};
}

void compare_with_sent(CounterSource& source, const std::function<std::uint64_t()>& sent) {
  source.read = [read = std::move(source.read), sent] {
    const std::uint64_t bytes = sent();
    Reading reading = read();
    reading.sent = bytes;
    return reading;
  };
}

Instruments emulator_instruments(const EmulatorReader& emulator, const FlashOptions& flash,
                                 const std::string& choice) {
  if (choice == "fake-scaleflux") {
    Instruments fake = nvme_instruments(std::make_shared<FakeScaleFlux>(emulator, flash), "auto");
    if (!fake.source) return fake;
    fake.source->name = choice;
    fake.source->settle_seconds = 2 * FakeScaleFlux::kLateSeconds;
    compare_with_sent(*fake.source, [emulator] { return emulator().host_bytes_written; });
    return fake;
  }
  if (choice != "auto" && choice != "emulator") return {};
  const std::uint64_t capacity =
      flash.size == 0 ? 0 : checked(FlashMeter::create(flash)).capacity();
  const auto read = [emulator, capacity] {
    const EmulatorCounters counts = emulator();
    Reading reading{.host = {counts.host_bytes_written},
                    .media = Tally{counts.physical_bytes_written}};
    if (capacity != 0) reading.flash = counts.flash_bytes_written;
    return reading;
  };
  const auto space = [emulator, capacity] {
    return PhysicalSpace{emulator().physical_space, capacity};
  };
  return {.source = CounterSource{"emulator", 0, read}, .physical_space = space};
}

Instruments disk_instruments(const Disk& disk, const std::string& choice) {
  Instruments found;
  if (choice != "kernel" && disk.speaks_nvme()) {
    found = nvme_instruments(open_nvme_admin(disk.node), choice, disk.pci_device());
  }
  if (!found.source && (choice == "auto" || choice == "kernel")) {
    found.source = {"kernel", 0, [disk] { return Reading{.host = {disk.bytes_written()}}; }};
  }
  return found;
}

Instruments choose(const Target& target, const DriveSettings& settings,
                   const EmulatorReader& emulator) {
  if (!settings.counter_command.empty()) {
    const std::string device = target.disk ? target.disk->node : target.path;
    return {.source = command_source(settings.counter_command, device)};
  }
  if (target.kind == Target::Kind::emulator)
    return emulator_instruments(emulator, target.flash, settings.counters);
  if (target.kind == Target::Kind::emulator_mount) {
    return emulator_instruments([path = target.path] { return checked(read_mount_counters(path)); },
                                target.flash, settings.counters);
  }
  if (!target.disk) return {.why_no_source = target.why_no_disk};
  return disk_instruments(*target.disk, settings.counters);
}

}  // namespace

Instruments find_instruments(const Target& target, const DriveSettings& settings,
                             const EmulatorReader& emulator) {
  check_choice(settings);
  if (settings.counters == "off") return {};
  Instruments found = choose(target, settings, emulator);
  if (!found.source) {
    if (settings.counters == "auto") return found;
    throw std::runtime_error("--counters " + settings.counters + ": " +
                             (found.why_no_source.empty() ? target.path + " has no such counters"
                                                          : found.why_no_source));
  }
  CounterSource& source = *found.source;
  if (source.settle_seconds > 0 && settings.settle_seconds) {
    // 0 would mark the source as exact, and no run would be sized for it.
    source.settle_seconds = std::max(*settings.settle_seconds, 0.01);
  }
  if (target.disk)
    compare_with_sent(source, [disk = *target.disk] { return disk.bytes_written(); });
  source.read();
  return found;
}

Facts describe(const Target& target, const Instruments& instruments) {
  const Identity identity = instruments.identity.value_or(Identity{});
  std::string model = identity.model;
  if (model.empty() && target.disk) model = target.disk->attribute("device/model");
  return {{"device", target.disk ? Fact(target.disk->node) : Fact()},
          {"stack", target.disk ? Fact(target.disk->stack) : Fact()},
          {"model", fact_or_null(model)},
          {"firmware", fact_or_null(identity.firmware)},
          {"reported_mapping_unit_bytes", fact_or_null(identity.mapping_unit)},
          {"source", instruments.source ? Fact(instruments.source->name) : Fact()}};
}

std::string why_no_media_count(const Instruments& instruments) {
  if (!instruments.source) {
    return instruments.why_no_source.empty() ? "--counters is off" : instruments.why_no_source;
  }
  const std::string& name = instruments.source->name;
  if (name != "smart" && name != "kernel") return "";
  return "the " + name + " counters give host bytes alone. If the vendor's tool shows media " +
         "bytes, pass --counter-command";
}

std::optional<Fullness> read_fullness(const Target& target, const Instruments& instruments) {
  const auto percent = [](std::uint64_t part, std::uint64_t all) {
    return 100 * static_cast<double>(part) / static_cast<double>(all);
  };
  if (const auto flash = instruments.physical_space(); flash && flash->capacity > 0) {
    return Fullness{percent(flash->used, flash->capacity), "flash"};
  }
  if (target.kind != Target::Kind::directory) return std::nullopt;
  const Usage usage = file_system_usage(target.path);
  if (usage.used + usage.available == 0) return std::nullopt;
  return Fullness{percent(usage.used, usage.used + usage.available), "file system"};
}

}  // namespace deltaleaf::bench::drive

#include "drive/inspection.h"

#include <iomanip>
#include <sstream>

#include "drive/instruments.h"
#include "drive/target/raw_device.h"

namespace deltaleaf::bench::drive {
namespace {

template <class T, class Get>
Fact member_or_null(const std::optional<T>& whole, Get get) {
  return whole ? Fact(std::invoke(get, *whole)) : Fact();
}

Fact state_of(const Target& target) {
  if (target.kind != Target::Kind::block_device) return {};
  const Result<std::shared_ptr<Device>> device = open_file_device(target.path, {.read_only = true});
  if (!device)
    return device.error().code() == ErrorCode::locked ? Fact(std::string("in use")) : Fact();
  return std::string(is_blank(**device) ? "blank" : "holds data");
}

std::string vendor_of(const Identity& identity) {
  std::ostringstream text;
  text << "0x" << std::hex << std::setw(4) << std::setfill('0') << identity.pci_vendor;
  return text.str();
}

Facts hardware_facts(const Target& target, const std::optional<Identity>& identity) {
  const auto number = [&](const std::string& name, std::uint64_t scale) {
    return member_or_null(target.disk, [&](const Disk& disk) { return disk.number(name) * scale; });
  };
  const auto discards = [](const Disk& disk) { return disk.number("queue/discard_max_bytes") > 0; };
  return {{"serial", member_or_null(identity, &Identity::serial)},
          {"pci_vendor", member_or_null(identity, vendor_of)},
          {"size_bytes", number("size", 512)},
          {"sector_bytes", number("queue/logical_block_size", 1)},
          {"discard", member_or_null(target.disk, discards)},
          {"trimmed_reads_zeros", member_or_null(identity, &Identity::trimmed_reads_zeros)},
          {"encrypted", member_or_null(target.disk, &Disk::encrypted)},
          {"state", state_of(target)}};
}

Facts counter_facts(const std::optional<CounterSource>& source) {
  const std::optional<Reading> now = source ? std::optional(source->read()) : std::nullopt;
  const std::optional<Tally> host = now ? std::optional(now->host) : std::nullopt;
  const std::optional<Tally> media = now ? now->media : std::nullopt;
  const std::optional<Steps> steps = now ? now->uncalibrated : std::nullopt;
  return {{"host_bytes_written", member_or_null(host, &Tally::bytes)},
          {"host_resolution", member_or_null(host, &Tally::step)},
          {"physical_bytes_written", member_or_null(media, &Tally::bytes)},
          {"physical_resolution", member_or_null(media, &Tally::step)},
          {"host_steps", member_or_null(steps, &Steps::host)},
          {"physical_steps", member_or_null(steps, &Steps::media)},
          {"kernel_bytes_written", now ? fact_or_null(now->sent) : Fact()},
          {"settle_seconds", member_or_null(source, &CounterSource::settle_seconds)}};
}

Facts space_facts(const Target& target, const Instruments& instruments) {
  const std::optional<PhysicalSpace> flash = instruments.physical_space();
  const std::optional<Fullness> full = read_fullness(target, instruments);
  return {{"flash_used_bytes", member_or_null(flash, &PhysicalSpace::used)},
          {"flash_capacity_bytes", flash && flash->capacity > 0 ? Fact(flash->capacity) : Fact()},
          {"percent_full", member_or_null(full, &Fullness::percent)},
          {"percent_full_of", member_or_null(full, &Fullness::of)}};
}

}  // namespace

Facts inspect(const DriveSettings& settings) {
  const Target target = find_target(settings.device);
  const Instruments instruments =
      find_instruments(target, settings, [] { return EmulatorCounters{}; });
  Facts facts{{"path", target.path}};
  for (const Facts& part :
       {describe(target, instruments), hardware_facts(target, instruments.identity),
        counter_facts(instruments.source), space_facts(target, instruments)}) {
    facts.insert(facts.end(), part.begin(), part.end());
  }
  facts.emplace_back("note", fact_or_null(why_no_media_count(instruments)));
  return facts;
}

}  // namespace deltaleaf::bench::drive

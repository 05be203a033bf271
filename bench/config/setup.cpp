#include "config/setup.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "engines/registry.h"
#include "program/sizes.h"
#include "util/check.h"

namespace deltaleaf::bench {
namespace {

void resolve_flash(const SetupDraft& draft, Setup& setup) {
  FlashOptions& flash = setup.flash;
  if (!draft.flash_size_given && !draft.flash_detail.empty()) {
    throw std::invalid_argument(draft.flash_detail + " needs flash-size, such as 1.5x");
  }
  if (draft.flash_factor > 0) {
    flash.size = std::max(whole(real(setup.engine.data_bytes) * draft.flash_factor), kKiB);
  }
  if (flash.size == 0) {
    flash = {};
    return;
  }
  if (!setup.emulated()) {
    throw std::invalid_argument("flash-size is for device emu, since a real drive has its own");
  }
  flash = with_context("flash-size", [&] { return checked(FlashMeter::create(flash)).options(); });
}

}  // namespace

void resolve_setup(const SetupDraft& draft, Setup& setup) {
  EngineConfig& engine = setup.engine;
  const EngineFamily& family = family_of(engine.name);
  if (draft.memory_factor > 0) {
    engine.memory =
        std::max(draft.least_memory, whole(real(engine.data_bytes) * draft.memory_factor));
  }
  if (engine.memory < family.min_memory) {
    throw std::invalid_argument("memory: " + family.name + " needs at least " +
                                program::format_size(family.min_memory));
  }
  engine.erase_device = setup.drive.erase;
  if (engine.store == StoreKind::raw && !setup.emulated()) {
    throw std::invalid_argument("store raw is for device emu; otherwise name a block device");
  }
  resolve_flash(draft, setup);
  check(BlockMeter::create(setup.packing).status());
}

void describe_engine(Facts& facts, const EngineConfig& engine) {
  facts.insert(facts.end(), {{"memory", engine.memory},
                             {"threads", std::uint64_t{engine.threads}},
                             {"wal", name_of(engine.wal, {"off", "async", "sync"})},
                             {"direct_io", engine.direct_io},
                             {"compact", engine.compact_after_load}});
  if (engine.shrink_at_end) facts.emplace_back("shrink", true);
  if (engine.page_size) facts.emplace_back("page_size", *engine.page_size);
  if (engine.log_blocks) facts.emplace_back("log_blocks", std::uint64_t{*engine.log_blocks});
  if (engine.options_file) {
    facts.emplace_back("rocksdb_options", engine.options_file->path);
    // With this in the job's id, --resume runs the job again once the file has changed.
    const std::size_t hash = std::hash<std::string>{}(engine.options_file->text);
    facts.emplace_back("rocksdb_options_digest", std::to_string(hash));
  }
  const std::string family = engine.name.substr(0, engine.name.find('-')) + ".";
  for (const auto& [name, value] : engine.own_options) facts.emplace_back(family + name, value);
}

void describe_drive(Facts& facts, const Setup& setup) {
  facts.insert(facts.end(), {{"device", setup.drive.device},
                             {"precondition", std::uint64_t{setup.drive.precondition}},
                             {"counters", setup.drive.counters},
                             {"daily_writes", setup.wear.daily_writes},
                             {"endurance", setup.wear.endurance}});
  if (!setup.emulated()) return;
  facts.insert(facts.end(), {{"codec", std::string(to_string(setup.packing.codec))},
                             {"level", static_cast<std::uint64_t>(setup.packing.level)},
                             {"min_stored_size", std::uint64_t{setup.packing.min_stored_size}},
                             {"rounding", std::uint64_t{setup.packing.rounding}},
                             {"block_overhead", std::uint64_t{setup.packing.block_overhead}}});
  if (!family_of(setup.engine.name).needs_file_system) {
    facts.emplace_back("store", name_of(setup.engine.store, {"file", "raw"}));
  }
  if (setup.flash.size == 0) return;
  facts.insert(facts.end(), {{"flash_size", setup.flash.size},
                             {"flash_spare", std::uint64_t{setup.flash.spare_percent}},
                             {"erase_unit", setup.flash.erase_unit},
                             {"mapping_unit", std::uint64_t{setup.flash.mapping_unit}}});
}

}  // namespace deltaleaf::bench

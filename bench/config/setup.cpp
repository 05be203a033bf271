#include "config/setup.h"

#include <algorithm>
#include <stdexcept>

#include "engines/registry.h"
#include "program/sizes.h"
#include "util/check.h"

namespace deltaleaf::bench {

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
  check(BlockMeter::create(setup.packing).status());
}

void describe_engine(Facts& facts, const EngineConfig& engine) {
  facts.insert(facts.end(), {{"memory", engine.memory},
                             {"threads", std::uint64_t{engine.threads}},
                             {"wal", name_of(engine.wal, {"off", "async", "sync"})},
                             {"direct_io", engine.direct_io},
                             {"compact", engine.compact_after_load}});
  if (engine.page_size) facts.emplace_back("page_size", *engine.page_size);
  if (engine.log_blocks) facts.emplace_back("log_blocks", std::uint64_t{*engine.log_blocks});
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
}

}  // namespace deltaleaf::bench

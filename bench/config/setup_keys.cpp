#include "config/setup_keys.h"

#include <stdexcept>

#include "deltaleaf/options.h"
#include "engines/registry.h"
#include "util/check.h"
#include "util/text.h"
#include "util/text_file.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

using Text = std::string_view;
using Keys = std::vector<Key>;
using enum Key::Form;

constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 60;

std::uint32_t block_part(Text value, std::uint64_t min) {
  return static_cast<std::uint32_t>(parse_bytes(value, min, kBlockSize));
}

void set_memory(Draft& d, Text value) {
  const bool cached = canonical(value) == "cached";
  d.least_memory = cached ? 16 * kMiB : kMiB;
  d.memory_factor = cached ? 4 : is_factor(value) ? parse_factor(value) : 0;
  if (d.memory_factor == 0) d.job.engine.memory = parse_bytes(value, 1, kMaxBytes);
}

void set_page_size(Draft& d, Text value) {
  const std::uint64_t size = parse_bytes(value, 4 * kKiB, 32 * kKiB);
  if ((size & (size - 1)) != 0)
    throw std::invalid_argument(quote(value) + " is not 4k, 8k, 16k or 32k");
  d.job.engine.page_size = size;
}

void set_options_file(Draft& d, Text path) {
  OptionsFile file{std::string(path), read_text_file(path, kMiB)};
  if (const auto check_file = family_of("rocksdb").check_options_file) check_file(file);
  d.job.engine.options_file = std::move(file);
}

void set_flash_size(Draft& d, Text value) {
  const bool off = canonical(value) == "off";
  d.flash_size_given = true;
  d.flash_factor = is_factor(value) ? parse_factor(value) : 0;
  d.job.flash.size = off || d.flash_factor > 0 ? 0 : parse_bytes(value, 1, kMaxBytes);
}

void set_preset(Draft& d, Text value) {
  const EmulatorOptions preset = checked(drive_preset(lower(value)));
  d.job.packing = preset.packing;
  d.job.flash.spare_percent = preset.flash.spare_percent;
}

Keys flash_keys() {
  return {
      {"flash-size", "SIZE",
       "Adds garbage collection: all the flash, as a size or a multiple of the data (1.5x) [off]",
       set_flash_size},
      {"flash-spare", "PERCENT", "The share of it that data cannot take [7]",
       [](Draft& d, Text v) {
         d.job.flash.spare_percent = unsigned(parse_count(v.substr(0, v.find('%')), 0, 90));
         d.flash_detail = "flash-spare";
       }},
      {"erase-unit", "SIZE", "What is erased at once [1/512 of the flash]",
       [](Draft& d, Text v) {
         d.job.flash.erase_unit = parse_bytes(v, kBlockSize, kMaxBytes);
         d.flash_detail = "erase-unit";
       }},
      {"mapping-unit", "SIZE", "What a write rewrites at least [4k]",
       [](Draft& d, Text v) {
         d.job.flash.mapping_unit = std::uint32_t(parse_bytes(v, kBlockSize, kGiB));
         d.flash_detail = "mapping-unit";
       }},
      {"preset", "NAME", "polarcsd: a published drive's packing and spare area", set_preset},
  };
}

Keys device_keys() {
  return {
      {"device", "emu|PATH", "The emulator, a directory or a block device [emu]",
       [](Draft& d, Text v) { d.job.drive.device = lower(v) == "emu" ? "emu" : v; }, text},
      {"erase", "", "Allow writing over a block device that is not blank",
       [](Draft& d, Text v) { d.job.drive.erase = parse_switch(v); }, flag},
      {"precondition", "PERCENT", "Fill and age this much of the drive first",
       [](Draft& d, Text v) {
         d.job.drive.precondition = unsigned(parse_count(v.substr(0, v.find('%')), 0, 100));
       }},
      {"counters", "SOURCE", "The drive's counters: auto, off or a source [auto]",
       [](Draft& d, Text v) { d.job.drive.counters = lower(v); }, text},
      {"counter-command", "COMMAND", "Take the drive's counters from this command",
       [](Draft& d, Text v) { d.job.drive.counter_command = v; }, text},
      {"settle", "TIME", "How long the drive's counters must stand still to be believed",
       [](Draft& d, Text v) { d.job.drive.settle_seconds = parse_seconds(v); }},
      {"daily-writes", "SIZE", "User bytes written per day, for the drive's life [1T]",
       [](Draft& d, Text v) {
         d.job.wear = {parse_bytes(v, 1, kMaxBytes), d.job.wear.endurance, true};
       }},
      {"endurance", "SIZE", "The bytes that the flash can take [7000T]",
       [](Draft& d, Text v) {
         d.job.wear = {d.job.wear.daily_writes, parse_bytes(v, 1, kMaxBytes), true};
       }},
  };
}

Keys emulator_keys() {
  return {
      {"codec", "NAME", "zstd, deflate or none [zstd]",
       [](Draft& d, Text v) {
         d.job.packing.codec = Codec(choose(v, {"zstd", "deflate", "none"}));
       }},
      {"level", "N", "The codec's level [1]",
       [](Draft& d, Text v) { d.job.packing.level = int(parse_count(v, 1, 19)); }},
      {"min-stored-size", "B", "The least that a block costs [0]",
       [](Draft& d, Text v) { d.job.packing.min_stored_size = block_part(v, 0); }},
      {"rounding", "B", "A block costs a multiple of this [1]",
       [](Draft& d, Text v) { d.job.packing.rounding = block_part(v, 1); }},
      {"block-overhead", "B", "Added to the cost of each block [0]",
       [](Draft& d, Text v) { d.job.packing.block_overhead = block_part(v, 0); }},
      {"scratch", "DIR", "Where the engines' files lie meanwhile [/dev/shm or $TMPDIR]",
       [](Draft& d, Text v) { d.job.scratch = v; }, text},
  };
}

}  // namespace

std::vector<Key> engine_keys() {
  return {
      {"engine", "NAME", join(engine_names(), ", ") + " or all [deltaleaf,rocksdb,wiredtiger]",
       [](Draft& d, Text v) { d.job.engine.name = engine_names()[choose(v, engine_names())]; }},
      {"memory", "SIZE", "A size, a share of the data, or cached [1/32]", set_memory},
      {"wal", "MODE", "off, async (durable within 1 s) or sync [off]",
       [](Draft& d, Text v) { d.job.engine.wal = Wal(choose(v, {"off", "async", "sync"})); }},
      {"direct-io", "on|off", "O_DIRECT for data files [on]",
       [](Draft& d, Text v) { d.job.engine.direct_io = parse_switch(v); }},
      {"compact", "on|off", "After the load: RocksDB, and deltaleaf if the job reads [on]",
       [](Draft& d, Text v) { d.job.engine.compact_after_load = parse_switch(v); }},
      {"shrink",
       "on|off",
       "At the end, compact and shrink deltaleaf or RocksDB, and give that size too [off]",
       [](Draft& d, Text v) { d.job.engine.shrink_at_end = parse_switch(v); },
       list,
       {"deltaleaf", "rocksdb"}},
      {"page-size",
       "SIZE",
       "deltaleaf's page: 4k, 8k, 16k or 32k",
       set_page_size,
       list,
       {"deltaleaf"}},
      {"log-blocks",
       "N",
       "deltaleaf's log blocks for each leaf, up to " + std::to_string(kMaxLongLogBlocks),
       [](Draft& d, Text v) {
         d.job.engine.log_blocks = unsigned(parse_count(v, 0, kMaxLongLogBlocks));
       },
       list,
       {"deltaleaf"}},
      {"store",
       "file|raw",
       "How the emulator holds deltaleaf, which decides its trims [file]",
       [](Draft& d, Text v) { d.job.engine.store = StoreKind(choose(v, {"file", "raw"})); },
       list,
       {"deltaleaf"}},
      {"rocksdb-options",
       "FILE",
       "RocksDB's OPTIONS file, in place of the bench's settings",
       set_options_file,
       text,
       {"rocksdb"}},
  };
}

std::vector<KeyGroup> drive_key_groups() {
  return {{"Device", device_keys()}, {"Emulator", emulator_keys()}, {"Flash", flash_keys()}};
}

}  // namespace deltaleaf::bench

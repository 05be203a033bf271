#include "engines/rocksdb_options.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/memtablerep.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#if __has_include(<rocksdb/advanced_cache.h>)
#include <rocksdb/advanced_cache.h>
#endif

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "engines/registry.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

std::vector<std::string> option_names() {
  const rocksdb::Options defaults;
  std::string database;
  std::string column_family;
  std::unordered_map<std::string, std::string> all;
  const bool listed = rocksdb::GetStringFromDBOptions(&database, defaults).ok() &&
                      rocksdb::GetStringFromColumnFamilyOptions(&column_family, defaults).ok() &&
                      rocksdb::StringToMap(database + column_family, &all).ok();
  std::vector<std::string> names;
  if (!listed) return names;
  names.reserve(all.size());
  for (const auto& option : all) names.push_back(option.first);
  std::ranges::sort(names);
  return names;
}

void set_option(rocksdb::Options& options, const std::string& name, const std::string& value) {
  const rocksdb::Options base = options;
  const rocksdb::Status status = rocksdb::GetOptionsFromString(base, name + "=" + value, &options);
  if (status.ok()) return;
  const std::string similar = nearest(name, option_names());
  throw std::invalid_argument("RocksDB refuses it (" + printable(status.ToString()) + ")" +
                              (similar == name ? "" : "; did you mean " + quote(similar) + "?"));
}

std::shared_ptr<rocksdb::Cache> make_cache(std::uint64_t capacity) {
#if ROCKSDB_MAJOR >= 9
  return rocksdb::HyperClockCacheOptions(capacity, 0).MakeSharedCache();
#else
  return rocksdb::NewLRUCache(capacity);
#endif
}

std::uint64_t cache_size(const EngineConfig& config) {
  if (!config.reads) return config.memory / 32;
  return config.writes ? config.memory / 2 : config.memory;
}

rocksdb::BlockBasedTableOptions table_options(const EngineConfig& config) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = make_cache(cache_size(config));
  if (!config.reads) return table;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  // Where memory is short, indexes and filters count against it. Elsewhere they are faster outside.
  table.cache_index_and_filter_blocks = config.memory < 2 * config.data_bytes;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  return table;
}

std::uint64_t memtable_size(const EngineConfig& config) {
  if (const auto own = config.own_options.find("write_buffer_size");
      own != config.own_options.end()) {
    rocksdb::Options options;
    set_option(options, own->first, own->second);
    return options.write_buffer_size;
  }
  // A job that never writes leaves its memtables empty, and this only sizes its files.
  return (config.memory - (config.writes ? cache_size(config) : 0)) / 2;
}

// One sort of each large memtable and one compaction at the end.
void tune_for_load(rocksdb::Options& options, std::uint64_t memory) {
  options.write_buffer_size = std::min(memory / 2, 64 * kMiB);
  options.arena_block_size = kMiB;
  options.memtable_factory = std::make_shared<rocksdb::VectorRepFactory>();
  options.allow_concurrent_memtable_write = false;
  options.disable_auto_compactions = true;
}

}  // namespace

rocksdb::Options rocksdb_options(const EngineConfig& config, bool emulated) {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kNoCompression;
  options.max_background_jobs = 4;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.use_direct_reads = config.direct_io && !emulated;
  options.use_direct_io_for_flush_and_compaction = options.use_direct_reads;
  options.compaction_readahead_size = 2 * kMiB;
  options.allow_fallocate = !emulated;
  // Unsynced commits then wait in RocksDB's buffer, and cost no system call each.
  options.manual_wal_flush = config.wal == Wal::async;

  const std::uint64_t memtable = memtable_size(config);
  options.write_buffer_size = memtable;
  options.max_write_buffer_number = 2;
  options.arena_block_size = std::clamp(memtable / 32, 4 * kKiB, kMiB);
  options.target_file_size_base = std::min(memtable, 64 * kMiB);
  options.max_bytes_for_level_base = 4 * memtable;
  options.level_compaction_dynamic_level_bytes = true;
  if (config.name == "rocksdb-universal") {
    options.compaction_style = rocksdb::kCompactionStyleUniversal;
    options.level_compaction_dynamic_level_bytes = false;
    options.level0_file_num_compaction_trigger = 12;
  }
  // The bench reads keys that exist, so a filter on the last level would only take memory.
  options.optimize_filters_for_hits = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table_options(config)));

  for (const auto& [name, value] : config.own_options) set_option(options, name, value);
  if (config.load_memory) tune_for_load(options, *config.load_memory);
  return options;
}

Facts describe_rocksdb_options(const rocksdb::Options& options) {
  const auto count = [](auto number) { return static_cast<std::uint64_t>(number); };
  const auto* table = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  const bool cached = table != nullptr && table->block_cache != nullptr;
  const bool universal = options.compaction_style == rocksdb::kCompactionStyleUniversal;
  std::string compression;
  rocksdb::GetStringFromCompressionType(&compression, options.compression).PermitUncheckedError();
  return {
      {"compaction_style", std::string(universal ? "universal" : "leveled")},
      {"write_buffer_size", count(options.write_buffer_size)},
      {"max_write_buffer_number", count(options.max_write_buffer_number)},
      {"arena_block_size", count(options.arena_block_size)},
      {"target_file_size_base", options.target_file_size_base},
      {"max_bytes_for_level_base", options.max_bytes_for_level_base},
      {"level_compaction_dynamic_level_bytes", options.level_compaction_dynamic_level_bytes},
      {"level0_file_num_compaction_trigger", count(options.level0_file_num_compaction_trigger)},
      {"level0_slowdown_writes_trigger", count(options.level0_slowdown_writes_trigger)},
      {"level0_stop_writes_trigger", count(options.level0_stop_writes_trigger)},
      {"max_background_jobs", count(options.max_background_jobs)},
      {"compression", compression},
      {"block_cache", count(cached ? table->block_cache->GetCapacity() : 0)},
      {"bloom_filter", table != nullptr && table->filter_policy != nullptr},
      {"manual_wal_flush", options.manual_wal_flush},
      {"direct_io", options.use_direct_reads},
  };
}

void check_rocksdb_option(const std::string& name, const std::string& value) {
  rocksdb::Options options;
  set_option(options, name, value);
}

}  // namespace deltaleaf::bench

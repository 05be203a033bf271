#include "engines/rocksdb_options.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/memtablerep.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <stdexcept>

#include "engines/registry.h"
#include "engines/rocksdb_description.h"
#include "engines/rocksdb_options_file.h"
#include "engines/rocksdb_tuning.h"
#include "util/text.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

using TableOptions = rocksdb::BlockBasedTableOptions;

// The bench's own name for max_bytes_for_level_base in a unit that follows the budget.
constexpr const char* kBaseLevel = "base_level_memtables";

std::vector<std::string> option_names() {
  std::vector<std::string> names = {kBaseLevel};
  for (const auto& option : list_rocksdb_options({})) {
    names.push_back(option.first.substr(0, option.first.find('.')));
  }
  return names;
}

void set_option(rocksdb::Options& options, const std::string& name, const std::string& value) {
  if (name == kBaseLevel) {
    options.max_bytes_for_level_base = parse_count(value, 1, 1'000'000) * options.write_buffer_size;
    return;
  }
  const rocksdb::Options base = options;
  const rocksdb::Status status = rocksdb::GetOptionsFromString(base, name + "=" + value, &options);
  if (status.ok()) return;
  const std::vector<std::string> names = option_names();
  throw std::invalid_argument("RocksDB refuses it (" + printable(status.ToString()) + ")" +
                              (std::ranges::count(names, name) > 0 ? "" : hint(name, names)));
}

// Does nothing if a user's file chose another format of table.
template <class Change>
void change_tables(rocksdb::Options& options, Change change) {
  const auto* present = options.table_factory->GetOptions<TableOptions>();
  if (present == nullptr) return;
  TableOptions table = *present;
  change(table);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

std::shared_ptr<rocksdb::Cache> make_cache(std::uint64_t capacity) {
#if ROCKSDB_MAJOR >= 9
  return rocksdb::HyperClockCacheOptions(capacity, 0).MakeSharedCache();
#else
  return rocksdb::NewLRUCache(capacity);
#endif
}

// Data blocks that are read once cannot push indexes and filters out of this one.
std::shared_ptr<rocksdb::Cache> make_index_cache(std::uint64_t capacity) {
  rocksdb::LRUCacheOptions cache;
  cache.capacity = capacity;
  cache.high_pri_pool_ratio = 0.95;
  return rocksdb::NewLRUCache(cache);
}

std::uint64_t cache_size(const EngineConfig& config) {
  if (!config.reads) return config.memory / 32;
  return config.writes ? config.memory / 2 : config.memory;
}

TableOptions table_options(const EngineConfig& config) {
  TableOptions table;
  if (config.reads) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    table.data_block_index_type = TableOptions::kDataBlockBinaryAndHash;
    table.pin_l0_filter_and_index_blocks_in_cache = true;
  }
  // Where the budget has room to spare, indexes and filters are faster whole and outside the cache.
  if (config.memory >= 2 * config.data_bytes) {
    table.block_cache = make_cache(cache_size(config));
    return table;
  }
  // Here they count against it. In partitions, a miss reads 4 KiB, not a file's whole index.
  table.block_cache = make_index_cache(cache_size(config));
  table.cache_index_and_filter_blocks = true;
  table.index_type = TableOptions::kTwoLevelIndexSearch;
  table.partition_filters = config.reads;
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
  return (config.memory - (config.writes ? cache_size(config) : 0)) / 2 / config.trees.size();
}

rocksdb::Options fitted_to_budget(const EngineConfig& config) {
  rocksdb::Options options;
  options.compression = rocksdb::kNoCompression;
  options.max_background_jobs = 4;
  options.compaction_readahead_size = 2 * kMiB;
  const std::uint64_t memtable = memtable_size(config);
  options.write_buffer_size = memtable;
  options.max_write_buffer_number = 2;
  options.arena_block_size = std::clamp(memtable / 32, 4 * kKiB, kMiB);
  options.target_file_size_base = std::min(memtable, 64 * kMiB);
  options.max_bytes_for_level_base = 4 * memtable;
  options.level_compaction_dynamic_level_bytes = true;
  // For reads of keys that exist, a filter on the last level would only take memory.
  options.optimize_filters_for_hits = !config.reads_miss;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table_options(config)));
  if (config.wal == Wal::sync) {
    // A sync of a recycled file need not wait for the file system's journal.
    options.recycle_log_file_num = 2;
#if ROCKSDB_MAJOR < 10
    // In any other mode, these versions silently stop recycling.
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords;
#endif
  }
  return options;
}

// An OPTIONS file does not record the cache, which gets what the memtables leave of the budget.
rocksdb::Options from_users_file(const EngineConfig& config, const OptionsFile& file) {
  rocksdb::Options options = parse_rocksdb_options_file(file);
  const std::uint64_t memtables =
      config.writes ? whole(real(options.write_buffer_size) * options.max_write_buffer_number) : 0;
  const std::uint64_t left = config.memory - std::min(config.memory, memtables);
  change_tables(options, [&](TableOptions& table) {
    const auto make = table.cache_index_and_filter_blocks ? make_index_cache : make_cache;
    if (!table.no_block_cache) table.block_cache = make(std::max(left, cache_size(config)));
  });
  return options;
}

void compress(rocksdb::Options& options, rocksdb::CompressionType codec, std::uint64_t block_size) {
  options.compression = codec;
  options.compression_per_level.clear();
  options.bottommost_compression = rocksdb::kDisableCompressionOption;
  change_tables(options, [block_size](TableOptions& table) { table.block_size = block_size; });
}

void apply_tuning(rocksdb::Options& options, const RocksDbTuning& tuning) {
  const rocksdb::Options defaults;
  const int later = tuning.level0_trigger - defaults.level0_file_num_compaction_trigger;
  options.compaction_style = rocksdb::kCompactionStyleLevel;
  options.level_compaction_dynamic_level_bytes = true;
  options.level0_file_num_compaction_trigger = tuning.level0_trigger;
  options.level0_slowdown_writes_trigger = defaults.level0_slowdown_writes_trigger + later;
  options.level0_stop_writes_trigger = defaults.level0_stop_writes_trigger + later;
  options.max_bytes_for_level_base = tuning.base_level_memtables * options.write_buffer_size;
  compress(options, tuning.compression, tuning.block_size);
}

void apply_engine_name(rocksdb::Options& options, const EngineConfig& config) {
  if (config.name == "rocksdb-universal") {
    options.compaction_style = rocksdb::kCompactionStyleUniversal;
    options.level_compaction_dynamic_level_bytes = false;
    options.level0_file_num_compaction_trigger = 12;
  } else if (config.name == "rocksdb-zstd") {
    compress(options, rocksdb::kZSTD, 16 * kKiB);
    options.bytes_per_sync = kMiB;
  } else if (config.name == "rocksdb-tuned") {
    apply_tuning(options, rocksdb_tuning(config.data_bytes, config.memory));
  }
}

// What the job's settings and the meter decide, whatever the tuning.
void apply_job(rocksdb::Options& options, const EngineConfig& config, bool emulated) {
  options.create_if_missing = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.use_direct_reads = config.direct_io && !emulated;
  options.use_direct_io_for_flush_and_compaction = options.use_direct_reads;
  options.allow_fallocate = options.allow_fallocate && !emulated;
  // Unsynced commits then wait in RocksDB's buffer, and cost no system call each.
  options.manual_wal_flush = config.wal == Wal::async;
}

// One sort of each large memtable and one compaction at the end.
void tune_for_load(rocksdb::Options& options, std::uint64_t memory) {
  options.write_buffer_size = std::min(memory / 2, 64 * kMiB);
  options.arena_block_size = kMiB;
  options.memtable_factory = std::make_shared<rocksdb::VectorRepFactory>();
  options.allow_concurrent_memtable_write = false;
  options.unordered_write = false;
  options.disable_auto_compactions = true;
}

}  // namespace

rocksdb::Options rocksdb_options(const EngineConfig& config, bool emulated) {
  rocksdb::Options options = config.options_file ? from_users_file(config, *config.options_file)
                                                 : fitted_to_budget(config);
  apply_engine_name(options, config);
  apply_job(options, config, emulated);
  for (const auto& [name, value] : config.own_options) set_option(options, name, value);
  // RocksDB refuses writes without a WAL while it recycles.
  if (config.wal == Wal::off) options.recycle_log_file_num = 0;
  if (config.load_memory) tune_for_load(options, *config.load_memory);
  return options;
}

void check_rocksdb_option(const std::string& name, const std::string& value) {
  rocksdb::Options options;
  set_option(options, name, value);
}

}  // namespace deltaleaf::bench

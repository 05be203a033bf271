#include "engines/rocksdb_description.h"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/table.h>
#if __has_include(<rocksdb/advanced_cache.h>)
#include <rocksdb/advanced_cache.h>
#endif

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

namespace deltaleaf::bench {
namespace {

using Listing = std::map<std::string, std::string>;

void add_settings(Listing& listing, const std::string& prefix, const std::string& settings) {
  std::unordered_map<std::string, std::string> parsed;
  if (!rocksdb::StringToMap(settings, &parsed).ok()) {
    listing[prefix] = settings;
    return;
  }
  for (const auto& [name, value] : parsed) {
    const std::string path = prefix.empty() ? name : std::string(prefix).append(".").append(name);
    if (value.find('=') == std::string::npos) {
      listing[path] = value;
    } else {
      add_settings(listing, path, value);
    }
  }
}

std::string style_name(rocksdb::CompactionStyle style) {
  if (style == rocksdb::kCompactionStyleLevel) return "leveled";
  if (style == rocksdb::kCompactionStyleUniversal) return "universal";
  return style == rocksdb::kCompactionStyleFIFO ? "fifo" : "none";
}

Facts main_options(const rocksdb::Options& options) {
  const auto count = [](auto number) { return static_cast<std::uint64_t>(number); };
  const auto* table = options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  const bool cached = table != nullptr && table->block_cache != nullptr;
  std::string compression;
  rocksdb::GetStringFromCompressionType(&compression, options.compression).PermitUncheckedError();
  return {
      {"compaction_style", style_name(options.compaction_style)},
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

}  // namespace

Listing list_rocksdb_options(const rocksdb::Options& options) {
  std::string database;
  std::string column_family;
  rocksdb::Status status = rocksdb::GetStringFromDBOptions(&database, options);
  if (status.ok()) status = rocksdb::GetStringFromColumnFamilyOptions(&column_family, options);
  std::string table;
  if (status.ok()) status = options.table_factory->GetOptionString({}, &table);
  if (!status.ok()) throw std::runtime_error("RocksDB: " + status.ToString());
  Listing listing;
  add_settings(listing, "", database);
  add_settings(listing, "", column_family);
  add_settings(listing, "block_based_table_factory", table);
  return listing;
}

Facts describe_rocksdb_options(const rocksdb::Options& options) {
  Facts facts = main_options(options);
  // The bench's own listener only counts flushes.
  rocksdb::Options tuned = options;
  tuned.listeners.clear();
  const Listing defaults = list_rocksdb_options({});
  for (const auto& [name, value] : list_rocksdb_options(tuned)) {
    const auto usual = defaults.find(name);
    const bool differs = usual == defaults.end() || usual->second != value;
    const bool listed = std::ranges::count(facts, name, &Facts::value_type::first) > 0;
    if (differs && !listed) facts.emplace_back(name, value);
  }
  return facts;
}

}  // namespace deltaleaf::bench

#pragma once

#include <rocksdb/compression_type.h>

#include <cstdint>

namespace deltaleaf::bench {

/// The leveled settings with the least wear that scripts/tune.py found for one share of memory.
struct RocksDbTuning {
  /// The data ÷ the memory.
  double data_per_memory;
  int level0_trigger;
  std::uint64_t base_level_memtables;
  std::uint64_t block_size;
  rocksdb::CompressionType compression;
};

/// That of the nearest share that was searched.
const RocksDbTuning& rocksdb_tuning(std::uint64_t data_bytes, std::uint64_t memory);

}  // namespace deltaleaf::bench

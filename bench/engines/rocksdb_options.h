#pragma once

#include <rocksdb/options.h>

#include "engines/engine.h"

namespace deltaleaf::bench {

/// RocksDB tuned for the job, with the user's own options on top.
rocksdb::Options rocksdb_options(const EngineConfig& config, bool emulated);

/// Those that decide its wear, speed and memory.
Facts describe_rocksdb_options(const rocksdb::Options& options);

}  // namespace deltaleaf::bench

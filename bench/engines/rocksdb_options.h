#pragma once

#include <rocksdb/options.h>

#include "engines/engine_config.h"

namespace deltaleaf::bench {

/// RocksDB's options for the job. They are built in layers, and a later one wins: the bench's
/// settings or the user's OPTIONS file, what the engine's name stands for, and `rocksdb.NAME`.
rocksdb::Options rocksdb_options(const EngineConfig& config, bool emulated);

}  // namespace deltaleaf::bench

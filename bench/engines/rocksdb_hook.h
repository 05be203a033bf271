#pragma once

#include <rocksdb/file_system.h>

#include <memory>

#include "meter/meter.h"

namespace deltaleaf::bench {

/// RocksDB's own file system, with all its I/O reported to the meter.
std::shared_ptr<rocksdb::FileSystem> make_rocksdb_file_system(Meter& meter);

}  // namespace deltaleaf::bench

#pragma once

#include <rocksdb/options.h>

#include "engines/engine_config.h"

namespace deltaleaf::bench {

/// The database's options and those of its default column family, without those that would take
/// files out of the job's folder or past the meter. A mistake throws, and names its line.
rocksdb::Options parse_rocksdb_options_file(const OptionsFile& file);

}  // namespace deltaleaf::bench

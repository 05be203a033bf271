#pragma once

#include <rocksdb/options.h>

#include <map>
#include <string>

#include "util/facts.h"

namespace deltaleaf::bench {

/// The options that decide wear, speed and memory, then every other that is not at its default.
Facts describe_rocksdb_options(const rocksdb::Options& options);

/// Every option as RocksDB writes it. One within a group is named like `compression_opts.level`.
std::map<std::string, std::string> list_rocksdb_options(const rocksdb::Options& options);

}  // namespace deltaleaf::bench

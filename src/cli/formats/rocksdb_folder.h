#pragma once

#include <filesystem>

#include "cli/formats/dump_reader.h"

namespace deltaleaf::cli {

/// Reads every column family of a RocksDB store into a tree of its name, through RocksDB's own
/// `ldb`. It throws a Failure if ldb cannot read all of the store.
void read_rocksdb_folder(const std::filesystem::path& folder, RecordSink& sink);

}  // namespace deltaleaf::cli

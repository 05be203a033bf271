#include "engines/rocksdb_options_file.h"

#include <rocksdb/comparator.h>
#include <rocksdb/env.h>
#include <rocksdb/utilities/options_util.h>

#include <memory>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "engines/registry.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : std::views::split(text, '\n')) {
    lines.emplace_back(trim({line.begin(), line.end()}));
  }
  return lines;
}

// RocksDB reads options only from a file, so it gets one in memory.
rocksdb::Status load(const std::vector<std::string>& lines, rocksdb::Options& options) {
  const std::unique_ptr<rocksdb::Env> memory(rocksdb::NewMemEnv(rocksdb::Env::Default()));
  const std::string name = "/OPTIONS";
  rocksdb::Status status = rocksdb::WriteStringToFile(memory.get(), join(lines, "\n") + "\n", name);
  rocksdb::ConfigOptions how;
  how.env = memory.get();
  // RocksDB grants this only to a file that a newer version wrote.
  how.ignore_unknown_options = true;
  rocksdb::DBOptions database;
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  if (status.ok()) status = rocksdb::LoadOptionsFromFile(how, name, &database, &families);
  if (status.ok()) options = rocksdb::Options(database, families.front().options);
  options.env = rocksdb::Env::Default();
  return status;
}

// RocksDB names the line of bad syntax, but not that of a bad name or value. That line is the
// first whose setting, together with those above it, brings the same complaint.
std::optional<std::size_t> line_at_fault(const std::vector<std::string>& lines,
                                         const std::string& complaint) {
  const auto passes_up_to = [&](std::size_t last) {
    std::vector<std::string> kept = lines;
    for (std::string& line : kept | std::views::drop(last)) {
      if (!line.starts_with('[')) line.clear();
    }
    rocksdb::Options ignored;
    return load(kept, ignored).ToString() != complaint;
  };
  if (!passes_up_to(0)) return std::nullopt;
  const auto numbers = std::views::iota(std::size_t{0}, lines.size());
  return *std::ranges::partition_point(numbers, passes_up_to);
}

void keep_within_the_job(rocksdb::Options& options) {
  options.wal_dir.clear();
  options.db_log_dir.clear();
  options.db_paths.clear();
  options.cf_paths.clear();
  options.error_if_exists = false;
  options.allow_mmap_reads = options.allow_mmap_writes = false;
  // The bench checks the order of keys, and it writes whole values.
  options.comparator = rocksdb::BytewiseComparator();
  options.merge_operator.reset();
}

}  // namespace

rocksdb::Options parse_rocksdb_options_file(const OptionsFile& file) {
  const std::vector<std::string> lines = lines_of(file.text);
  rocksdb::Options options;
  if (const rocksdb::Status status = load(lines, options); !status.ok()) {
    const std::optional<std::size_t> line = line_at_fault(lines, status.ToString());
    throw std::invalid_argument(printable(file.path) + (line ? ":" + std::to_string(*line) : "") +
                                ": RocksDB refuses it (" + printable(status.ToString()) + ")");
  }
  keep_within_the_job(options);
  return options;
}

void check_rocksdb_options_file(const OptionsFile& file) { parse_rocksdb_options_file(file); }

}  // namespace deltaleaf::bench

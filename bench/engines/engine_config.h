#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/numbers.h"

namespace deltaleaf::bench {

enum class Wal { off, async, sync };

/// What the emulated drive holds deltaleaf's store as. In a file, only the trims that punch a hole
/// reach the drive.
enum class StoreKind { file, raw };

/// A key space of the store. `records` is the engine's default one.
enum class TreeId { records, log, postings, counters };

inline const char* tree_name(TreeId tree) {
  constexpr std::array kNames = {"records", "log", "postings", "counters"};
  return kNames.at(static_cast<std::size_t>(tree));
}

/// A user's RocksDB OPTIONS file.
struct OptionsFile {
  std::string path;
  std::string text;
};

struct EngineConfig {
  std::string name;
  /// A directory of the engine's own, or a block device.
  std::filesystem::path place;
  bool erase_device = false;
  std::uint64_t memory = 0;
  Wal wal = Wal::off;
  bool direct_io = true;
  bool compact_after_load = true;
  bool shrink_at_end = false;
  std::optional<std::uint64_t> page_size;
  std::optional<unsigned> log_blocks;
  StoreKind store = StoreKind::file;
  std::optional<OptionsFile> options_file;
  /// The user's `ENGINE.OPTION` settings, without the prefix.
  std::map<std::string, std::string> own_options;

  // What the job will do, so that a peer can be tuned for it.
  std::uint64_t data_bytes = 0;
  unsigned threads = 1;
  bool reads = false;
  /// Whether reads may ask for keys that are missing.
  bool reads_miss = false;
  bool writes = true;
  /// The trees that the job uses. The first is always `records`.
  std::vector<TreeId> trees = {TreeId::records};
  /// The tree in which the job adds to counters, if it does.
  std::optional<TreeId> counter_tree;
  /// If set, the log's records have a time to live of this many calls of Session::expire().
  std::optional<std::uint64_t> ttl_periods;
  /// Set while the records are first loaded: the engine may use this much memory instead.
  std::optional<std::uint64_t> load_memory;

  /// The most log that an engine keeps between checkpoints: deltaleaf's default, for all.
  [[nodiscard]] std::uint64_t wal_cap() const {
    return std::min(std::max(4 * memory, 32 * kMiB), 4 * kGiB);
  }
};

}  // namespace deltaleaf::bench

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engines/engine.h"

namespace deltaleaf::bench {

/// One library, which may stand behind several engine names.
struct EngineFamily {
  std::string name;
  std::vector<std::string> engines;
  bool needs_file_system = true;
  /// Whether its I/O passes through the meter. If not, it maps its file, and has no budget.
  bool hooked = true;
  std::uint64_t min_memory = 0;
  std::uint64_t max_key_size = UINT64_MAX;
  /// Both are null if this build lacks the library.
  std::unique_ptr<Engine> (*open)(const EngineConfig& config, Meter& meter) = nullptr;
  /// Throws unless the library takes this `ENGINE.OPTION` setting.
  void (*check_option)(const std::string& name, const std::string& value) = nullptr;
  /// Throws unless the library takes the file. Null for a library that has no such files.
  void (*check_options_file)(const OptionsFile& file) = nullptr;
};

const std::vector<EngineFamily>& engine_families();
std::vector<std::string> engine_names();
/// Requires one of engine_names().
const EngineFamily& family_of(std::string_view engine);
/// False if the engine's library is missing, or its codec.
bool is_in_this_build(std::string_view engine);

// Each library's adapter.
std::unique_ptr<Engine> open_deltaleaf(const EngineConfig& config, Meter& meter);
std::unique_ptr<Engine> open_rocksdb(const EngineConfig& config, Meter& meter);
std::unique_ptr<Engine> open_wiredtiger(const EngineConfig& config, Meter& meter);
std::unique_ptr<Engine> open_lmdb(const EngineConfig& config, Meter& meter);
void check_deltaleaf_option(const std::string& name, const std::string& value);
void check_rocksdb_option(const std::string& name, const std::string& value);
void check_rocksdb_options_file(const OptionsFile& file);
void check_wiredtiger_option(const std::string& name, const std::string& value);
void check_lmdb_option(const std::string& name, const std::string& value);

}  // namespace deltaleaf::bench

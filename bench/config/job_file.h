#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace deltaleaf::bench {

struct Setting {
  std::string key;
  std::string value;
  /// What an error about it starts with: "my.job:12: threads" or "--threads".
  std::string origin;
};

/// The settings of one section, or of the command line.
using Layer = std::vector<Setting>;

struct Section {
  /// Empty if the settings belong to no named section.
  std::string name;
  /// Such as "my.job:7: [orders]".
  std::string origin;
  /// The [global] sections above it, then its own. Later ones override earlier ones.
  std::vector<Layer> layers;
};

/// The jobs of a job file or of a YCSB workload file. It checks the syntax, and not the keys.
std::vector<Section> read_job_file(const std::filesystem::path& path);
std::vector<Section> parse_job_file(std::string_view bytes, const std::filesystem::path& path);

}  // namespace deltaleaf::bench

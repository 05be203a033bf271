#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/job.h"
#include "input/user_files.h"

namespace deltaleaf::bench {

/// What becomes of the results of a whole invocation.
struct SuiteOptions {
  bool json = false;
  bool quiet = false;
  bool dry_run = false;
  bool resume = false;
  bool append = false;
  std::string output;
  /// The sections to run, or none for all.
  std::vector<std::string> only;
};

/// A job while its settings come in, with those that depend on others held apart.
struct Draft : SetupDraft {
  Job job;
  SuiteOptions suite;
  std::uint64_t size = 64 * kMiB;
  std::optional<std::uint64_t> records;
  std::optional<Range> record_size = Range{32, 32};
  std::optional<KeyFormat> key_format;
  bool key_size_given = false;
  PerKind<std::optional<double>> shares;
  /// These two are empty if there is none.
  std::string values_file;
  std::string trace_file;
  std::string values_format = "auto";
  bool expire_by_ttl = false;
  /// The drafts of one plan share it.
  std::shared_ptr<UserFiles> files = std::make_shared<UserFiles>();
};

/// Works out what depends on several settings, and refuses those that do not fit together.
Job resolve(const Draft& draft);

}  // namespace deltaleaf::bench

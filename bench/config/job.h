#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/setup.h"
#include "util/facts.h"
#include "workload/records.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

struct Warmup {
  enum class Kind { automatic, none, ops, seconds, passes };

  Kind kind = Kind::automatic;
  double amount = 0;
};

/// How long a job runs, and what the bench does meanwhile.
struct Schedule {
  std::optional<std::uint64_t> ops;
  std::optional<double> seconds;
  double passes = 2;
  /// 0 for none.
  double time_limit = 10;
  Warmup warmup;
  std::uint64_t checkpoints = 2;
  /// These three are 0 when unset.
  std::uint64_t checkpoint_every = 0;
  std::uint64_t latency_sample = 0;
  std::uint64_t rate = 0;
};

/// One engine at one point of one section, with every setting resolved.
struct Job : Setup {
  std::string name;
  std::string workload;
  /// The swept keys and their values here.
  std::vector<std::pair<std::string, std::string>> sweep;
  DataSpec data;
  MeanSizes sizes;
  AccessSpec access;
  Schedule schedule;
  std::uint64_t repeat = 1;

  /// The periods for which `expiry` keeps its log: enough for as many records as the other tree
  /// has.
  [[nodiscard]] std::uint64_t log_periods() const {
    return divide_up(data.records, kAppendsPerDrop);
  }
};

/// Every setting that can change the job's result.
Facts describe(const Job& job);
/// The same for equal jobs, from one run of the program to the next.
std::string job_id(const Job& job);
/// Such as "overwrite threads=4".
std::string job_title(const Job& job);

}  // namespace deltaleaf::bench

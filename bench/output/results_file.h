#pragma once

#include <string>
#include <utility>
#include <vector>

#include "config/plan.h"
#include "output/json.h"

namespace deltaleaf::bench {

/// The runs so far, with those that --resume or --append keep from the output file.
class Results {
 public:
  Results(const Plan& plan, const std::vector<std::string>& command);

  /// The job's runs that need not be done again.
  [[nodiscard]] std::size_t runs_of(const Job& job) const;
  void add(const Json& run);
  /// The whole JSON object.
  [[nodiscard]] Json document(bool complete) const;
  /// Replaces the output file, if there is one, in one step.
  void save(bool complete) const;

 private:
  void keep_earlier(const Plan& plan);

  std::string path_;
  Json header_;
  /// Each job's id and runs, in the order of their first runs.
  std::vector<std::pair<std::string, std::vector<Json>>> jobs_;
};

}  // namespace deltaleaf::bench

#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "workload/sample.h"
#include "workload/trace.h"

namespace deltaleaf::bench {

/// Reads each sample and trace once, however many jobs use it. A pipe can be read no more often.
class UserFiles {
 public:
  std::shared_ptr<const ValueSample> sample(const std::string& path, const std::string& format);
  std::shared_ptr<const Trace> trace(const std::string& path);

 private:
  /// By path and format.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const ValueSample>> samples_;
  std::map<std::string, std::shared_ptr<const Trace>> traces_;
};

}  // namespace deltaleaf::bench

#include "input/user_files.h"

#include "input/sample_file.h"
#include "input/trace_file.h"

namespace deltaleaf::bench {

std::shared_ptr<const ValueSample> UserFiles::sample(const std::string& path,
                                                     const std::string& format) {
  std::shared_ptr<const ValueSample>& sample = samples_[{path, format}];
  if (!sample) sample = std::make_shared<ValueSample>(read_sample(path, format));
  return sample;
}

std::shared_ptr<const Trace> UserFiles::trace(const std::string& path) {
  std::shared_ptr<const Trace>& trace = traces_[path];
  if (!trace) trace = std::make_shared<Trace>(read_trace(path));
  return trace;
}

}  // namespace deltaleaf::bench

#pragma once

#include <filesystem>

#include "config/job.h"

namespace deltaleaf::bench {

/// Where one run keeps its data: the block device, or a new folder that goes when this does.
class JobPlace {
 public:
  explicit JobPlace(const Job& job);
  JobPlace(const JobPlace&) = delete;
  JobPlace& operator=(const JobPlace&) = delete;
  ~JobPlace();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool owned_ = false;
};

}  // namespace deltaleaf::bench

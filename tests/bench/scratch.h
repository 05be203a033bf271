#pragma once

#include <filesystem>
#include <string>

#include "config/plan.h"
#include "suite/job_place.h"

namespace deltaleaf::bench {

inline Plan plan_of(const std::string& job_file, const Layer& flags = {}) {
  return make_plan(parse_job_file(job_file, "my.job"), flags);
}

inline Job job_of(const std::string& job_file) { return plan_of(job_file).points.at(0).at(0); }

/// A folder that goes at the end of the test.
struct Scratch : JobPlace {
  Scratch() : JobPlace(Job{}) {}
};

inline std::string random_bytes(std::size_t size, std::uint64_t seed) {
  Random random(seed, 0);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.next());
  return bytes;
}

}  // namespace deltaleaf::bench

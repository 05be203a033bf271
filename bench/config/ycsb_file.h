#pragma once

#include <string>

#include "config/job_file.h"

namespace deltaleaf::bench {

bool is_ycsb_workload(const Layer& properties);

/// The bench's settings for the properties of YCSB's CoreWorkload.
Layer translate_ycsb_workload(const Layer& properties, const std::string& file);

}  // namespace deltaleaf::bench

#pragma once

#include <string>

#include "drive/probe/probe.h"
#include "util/facts.h"

namespace deltaleaf::bench::drive {

std::string to_text(const Facts& facts);
std::string to_text(const ProbeResult& result);
std::string to_json(const Facts& facts);
std::string to_json(const ProbeResult& result);

}  // namespace deltaleaf::bench::drive

#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace deltaleaf::bench::drive {

/// One line for each pair of deltaleaf and another engine on the same work: the ratio of their
/// physical WA by the drive's counters, with its error, or "inconclusive". None where the drive
/// has no media counter, which the jobs' notes say already.
std::vector<std::string> wear_ratios(const std::vector<const nlohmann::ordered_json*>& jobs);

}  // namespace deltaleaf::bench::drive

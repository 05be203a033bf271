#pragma once

#include <string>
#include <string_view>

#include "drive/counters/source.h"

namespace deltaleaf::bench::drive {

/// Reads two counts of bytes, host then media, or the named counts `host`, `media` and `unit`, as
/// `name=value`, `name: value` or flat JSON. Throws a message that says what is wrong.
Reading parse_counter_output(std::string_view output);

/// Runs `command` in the shell for each reading, with $DELTALEAF_DEVICE set to `device`.
CounterSource command_source(const std::string& command, const std::string& device);

}  // namespace deltaleaf::bench::drive

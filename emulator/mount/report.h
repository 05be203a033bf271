#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "volume/volume.h"

namespace deltaleaf::emu {

/// The volume's options and counters, in total and for each file, as one JSON object.
std::string json_report(const Volume& volume);

/// A JSON report, for people. It lists the `max_files` files that wrote most.
std::string report_as_text(std::string_view json, std::size_t max_files);

/// The image that a JSON report names, or an empty path.
std::filesystem::path image_in_report(std::string_view json);

}  // namespace deltaleaf::emu

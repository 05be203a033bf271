#pragma once

#include <optional>
#include <string>

namespace deltaleaf::bench::drive {

/// How to create a store on a drive.
struct Advice {
  /// The name of a Compression.
  std::string compression;
  /// The same in C++, and for the deltaleaf program.
  std::string option;
  std::string flag;
  /// A sentence.
  std::string reason;
};

/// `compresses` is nothing if the probe could not tell.
Advice advise(std::optional<bool> compresses);

}  // namespace deltaleaf::bench::drive

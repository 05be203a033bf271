#include "drive/probe/advice.h"

namespace deltaleaf::bench::drive {
namespace {

Advice advice_to_use(const std::string& compression, const std::string& reason) {
  return {compression, "options.compression = deltaleaf::Compression::" + compression,
          "--compression " + compression, reason};
}

}  // namespace

Advice advise(std::optional<bool> compresses) {
  if (!compresses.has_value()) {
    return advice_to_use(
        "zstd", "The probe cannot tell whether this drive compresses. Most drives do not.");
  }
  return *compresses
             ? advice_to_use("none", "This drive compresses, so keep the default layout.")
             : advice_to_use("zstd", "This drive does not compress, so let the store do it.");
}

}  // namespace deltaleaf::bench::drive

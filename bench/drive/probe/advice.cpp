#include "drive/probe/advice.h"

namespace deltaleaf::bench::drive {

Advice advise(std::optional<bool> compresses) {
  const std::string option = "options.compression = deltaleaf::Compression::";
  if (compresses == true) {
    return {"none", option + "none", std::nullopt,
            "This drive compresses, so keep the default layout."};
  }
  // The default layout's padding wears an ordinary drive far more than zstd wears one that
  // compresses, so zstd is the safe guess.
  return {"zstd", option + "zstd", "--compression zstd",
          compresses.has_value()
              ? "This drive does not compress, so let the store do it."
              : "The probe cannot tell whether this drive compresses. Most do not, and zstd suits "
                "both kinds."};
}

}  // namespace deltaleaf::bench::drive

#include "base/checksum.h"

#include <xxhash.h>

// Where the library has it, this header picks AVX2 or AVX-512 at run time.
#ifdef DELTALEAF_HAVE_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

namespace deltaleaf::internal {

std::uint64_t checksum64(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace deltaleaf::internal

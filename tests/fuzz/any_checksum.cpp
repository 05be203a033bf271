// Takes the place of src/base/checksum.cpp in the fuzzers. All bytes have the checksum 0, so a
// changed input stays valid and reaches the parsing.

#include "base/checksum.h"

namespace deltaleaf::internal {

std::uint64_t checksum64(std::string_view /*bytes*/, std::uint64_t /*seed*/) { return 0; }

}  // namespace deltaleaf::internal

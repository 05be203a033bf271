#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "deltaleaf/compression.h"

// The only code that calls zstd and LZ4. Their working memory is shared by all stores.

namespace deltaleaf::internal {

/// The bytes written, or 0 if they would not fit.
std::size_t compress(Compression codec, std::string_view plain, std::span<char> to);
/// False unless the untrusted bytes decode to exactly the size of `to`.
bool decompress(Compression codec, std::string_view stored, std::span<char> to);

}  // namespace deltaleaf::internal

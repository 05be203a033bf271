#include "format/free_map_index.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {

void fuzz(std::string_view input) {
  const auto pages = decode_free_map_index(input);
  if (!pages) return;
  for (const MapPageRef& page : *pages) {
    require(number(page.address) < kMaxBlocks, "a page of the map has a possible address");
  }
  std::string again(input.size(), '\0');
  encode_free_map_index(*pages, again);
  require(again == input, "an index encodes to the bytes that it came from");
}

}  // namespace deltaleaf::internal

#include <algorithm>

#include "format/inner_node.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {
namespace {

template <class Ref>
void decode_and_encode(std::string_view bytes, unsigned level, const Geometry& geometry) {
  const NodeRef ref{.address = Address{1}, .bytes = static_cast<std::uint32_t>(bytes.size())};
  const auto entries = decode_inner_node<Ref>(bytes, ref, level, geometry);
  if (!entries) return;
  require(!entries->empty() && std::ranges::is_sorted(*entries, {}, &Entry<Ref>::separator),
          "a node has children, in order");

  std::string block(kBlockSize, '\0');
  const NodeRef encoded = encode_inner_node<Ref>(level, *entries, block);
  const auto again = decode_inner_node<Ref>(block, encoded, level, geometry);
  require(again && std::ranges::equal(*entries, *again, {}, &Entry<Ref>::separator,
                                      &Entry<Ref>::separator),
          "a node survives being written again");
}

}  // namespace

void fuzz(std::string_view input) {
  const Geometry geometry = take_geometry(input);
  decode_and_encode<LeafRef>(input.substr(0, kBlockSize), 0, geometry);
  decode_and_encode<NodeRef>(input.substr(0, kBlockSize), 1, geometry);
}

}  // namespace deltaleaf::internal

#include "tree/delta/logged_deltas.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Result<Shared<const Node>> read_logged_deltas(const Storage& storage, const NodeRef& twig,
                                              Fences fences, std::span<char> buffer,
                                              DeltaBuffer& deltas) {
  Result<LoggedTwig> read = read_logged_twig(storage, twig);
  DELTALEAF_TRY(read);
  const std::vector<DeltaBlockRef> blocks = delta_blocks_of(*read->summary, twig);
  const std::size_t prefix_size = common_prefix(fences.lower, fences.upper);
  const auto add = [&](std::size_t index, std::string_view records, std::string_view) -> Status {
    storage.cache.make_room(2 * kBlockSize);
    KeyedRecordReader reader(records);
    for (Record delta; reader.next(delta);) {
      if (!fences.contains(delta.key)) {
        return damage("twig log block", blocks[index].address, "holds keys outside its twig's");
      }
      delta.key = after(delta.key, prefix_size);
      deltas.append(storage.pool, Sequence::none, delta);
    }
    return {};
  };
  DELTALEAF_TRY(read_delta_blocks(storage.disk, blocks, buffer, add));
  return std::move(read->twig);
}

}  // namespace deltaleaf::internal

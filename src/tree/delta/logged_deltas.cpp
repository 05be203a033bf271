#include "tree/delta/logged_deltas.h"

#include "base/errors.h"

namespace deltaleaf::internal {

LogSlices::LogSlices(LoggedTwig read, const NodeRef& twig, Fences fences, std::size_t weight)
    : read_(std::move(read)),
      ref_(twig),
      fences_(fences),
      count_(std::min(ref_.log.weight_kib * kKiB / weight + 1, read_.twig->size())) {
  // The flush finds a twig's stray keys, and can tell what is wrong, only if it sees all at once.
  const Records separators = read_.twig->records();
  if (count_ > 1 && !(fences.contains(separators.key(1)) &&
                      fences.contains(separators.key(separators.size() - 1)))) {
    count_ = 1;
  }
}

Fences LogSlices::fences(std::size_t slice) const {
  return {fences_.of_child(*read_.twig, first_leaf(slice)).lower,
          fences_.of_child(*read_.twig, first_leaf(slice + 1) - 1).upper};
}

Status LogSlices::read(const Storage& storage, std::size_t slice, std::span<char> buffer,
                       DeltaBuffer& deltas) const {
  const Fences own = fences(slice);
  std::vector<DeltaBlockRef> blocks;
  SummaryReader summary(summary_entries(*read_.summary), ref_);
  for (SummaryEntry entry; summary.next(entry);) {
    if (count_ == 1 || entry.overlaps(own.lower, own.upper)) blocks.push_back(entry.block);
  }
  const std::size_t prefix_size = common_prefix(fences_.lower, fences_.upper);
  const auto add = [&](std::size_t index, std::string_view records, std::string_view) -> Status {
    storage.cache.make_room(records.size() + kBlockSize);
    KeyedRecordReader reader(records);
    for (Record delta; reader.next(delta);) {
      if (own.contains(delta.key)) {
        delta.key = after(delta.key, prefix_size);
        deltas.append(storage.pool, Sequence::none, delta);
      } else if (!fences_.contains(delta.key)) {
        return damage("twig log block", blocks[index].address, "holds keys outside its twig's");
      }
    }
    return {};
  };
  return read_delta_blocks(storage, blocks, buffer, add);
}

Result<Shared<const Node>> read_logged_deltas(const Storage& storage, const NodeRef& twig,
                                              Fences fences, std::span<char> buffer,
                                              DeltaBuffer& deltas) {
  Result<LoggedTwig> read = read_logged_twig(storage, twig);
  DELTALEAF_TRY(read);
  const LogSlices whole(std::move(*read), twig, fences, SIZE_MAX);
  DELTALEAF_TRY(whole.read(storage, 0, buffer, deltas));
  return whole.twig();
}

}  // namespace deltaleaf::internal

#include "tree/leaf_decoder.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Result<Records> LeafDecoder::decode(std::string_view extent, const LeafRef& ref,
                                    const Geometry& geometry) {
  const Result<ExtentImage> image = open_extent(extent, ref, geometry);
  DELTALEAF_TRY(image);
  return decode(*image, ref);
}

Result<Records> LeafDecoder::decode(const ExtentImage& image, const LeafRef& ref) {
  builder_.reset(ref.weight);
  if (!read_log(image, ref.weight) || !merge(image.page, sort_log())) {
    return damage("extent", image.address, "holds records that are malformed or out of order");
  }
  return builder_.finish();
}

bool LeafDecoder::read_log(const ExtentImage& image, std::size_t weight) {
  deltas_.clear();
  std::size_t used = 0;
  for (const std::string_view block : image.logs()) {
    RecordReader reader(block);
    std::size_t previous = used;
    for (CodedRecord record; reader.next(record);) {
      if (used + record.key_size() > keys_.size()) [[unlikely]] {
        if (used + record.key_size() > weight) return false;
        Buffer larger(pool_, std::max(2 * keys_.size(), kBlockSize));
        copy_bytes(larger.data(), {keys_.data(), used});
        keys_ = std::move(larger);
      }
      copy_bytes(copy_bytes(keys_.data() + used, {keys_.data() + previous, record.shared}),
                 record.rest);
      deltas_.push_back({record.value.data(), static_cast<std::uint16_t>(record.value.size()),
                         static_cast<std::uint16_t>(used),
                         static_cast<std::uint16_t>(record.key_size()), record.kind});
      previous = std::exchange(used, used + record.key_size());
    }
    if (!reader.ok() || used > weight) return false;
  }
  return true;
}

// The newest delta of each key, in key order.
std::span<const SortEntry> LeafDecoder::sort_log() {
  const std::size_t count = deltas_.size();
  if (count == 0) return {};
  if (order_.size() < 2 * count * sizeof(SortEntry)) {
    order_ = {};
    order_ = Buffer(pool_, round_up(2 * count * sizeof(SortEntry), kBlockSize));
  }
  const std::span order(reinterpret_cast<SortEntry*>(order_.data()), 2 * count);
  const auto key_of = [&](std::size_t item) { return delta(item).key; };
  sort_by_key(order.first(count), order.last(count), key_of);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const bool replaced = i + 1 < count && order[i] >> 32 == order[i + 1] >> 32 &&
                          compare(key_of(item_of(order[i])), key_of(item_of(order[i + 1]))) == 0;
    order[kept] = order[i];
    kept += replaced ? 0 : 1;
  }
  return order.first(kept);
}

bool LeafDecoder::merge(std::string_view page, std::span<const SortEntry> log) {
  const auto add = [&](const Record& record) {
    return record.kind == Kind::remove || builder_.add({}, record);
  };
  std::array<char, kMaxStoredKeySize> key;
  std::size_t key_size = 0;
  auto next = log.begin();
  RecordReader reader(page);
  for (CodedRecord coded; reader.next(coded);) {
    // A page's keys share all that they can, so the first new byte decides their order.
    const bool ascends = !coded.rest.empty() && (coded.shared == key_size ||
                                                 static_cast<unsigned char>(coded.rest[0]) >
                                                     static_cast<unsigned char>(key[coded.shared]));
    if (!ascends || coded.kind == Kind::remove) return false;
    copy_bytes(key.data() + coded.shared, coded.rest);
    key_size = coded.key_size();
    const Record record{{key.data(), key_size}, coded.value, coded.kind};

    int order = 1;
    while (next != log.end()) {
      const Record newer = delta(item_of(*next));
      order = compare(newer.key, record.key);
      if (order > 0) break;
      if (!add(newer)) return false;
      ++next;
      if (order == 0) break;
    }
    if (order != 0 && !add(record)) return false;
  }
  return reader.ok() &&
         std::all_of(next, log.end(), [&](SortEntry entry) { return add(delta(item_of(entry))); });
}

}  // namespace deltaleaf::internal

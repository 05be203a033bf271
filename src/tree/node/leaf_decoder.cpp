#include "tree/node/leaf_decoder.h"

#include "base/errors.h"
#include "format/page.h"
#include "format/resolver.h"

namespace deltaleaf::internal {

Result<ExtentImage> LeafDecoder::open(std::string_view bytes, const ExtentPart& part) {
  if (part.leaf.is_packed() && part.leaf.weight > unpacked_.size()) {
    unpacked_ = {};
    unpacked_ = Buffer(pool_, round_up(part.leaf.weight, 2 * kBlockSize));
  }
  return open_extent(bytes, part, unpacked_.span());
}

Result<Records> LeafDecoder::decode(std::string_view extent, const LeafRef& ref) {
  const Result<ExtentImage> image = open(extent, ExtentPart::whole(ref));
  DELTALEAF_TRY(image);
  return decode(*image, ref);
}

Result<Records> LeafDecoder::decode(const ExtentImage& image, const LeafRef& ref) {
  if (read_log(image, ref.weight) && (ref.has_steps || !has_steps_)) {
    if (const auto records = merge(image.page(), sort_log(), ref.weight)) return *records;
  }
  return damage("extent", image.address, "holds records that are malformed or out of order");
}

bool LeafDecoder::read_log(const ExtentImage& image, std::size_t weight) {
  deltas_.clear();
  std::size_t values = 0;
  has_steps_ = false;
  std::size_t used = 0;
  for (const std::string_view block : image.log()) {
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
      has_steps_ |= record.kind == Kind::steps;
      values += record.value.size() + kRecordOverhead;
      previous = std::exchange(used, used + record.key_size());
    }
    if (!reader.ok() || used + values > weight) return false;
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
  if (has_steps_) stack_open_deltas(order.first(count));
  return keep_last_of_each_key(order.first(count), key_of, [](std::size_t) {});
}

// Makes each key's newest delta stand for those that it lies on.
void LeafDecoder::stack_open_deltas(std::span<const SortEntry> order) {
  std::size_t room = 0;
  for (const LogDelta& one : deltas_) room += one.value_size + kRecordOverhead;
  stacked_.clear();
  for (std::size_t end = order.size(), first = 0; end != 0; end = first) {
    const Record newest = delta(item_of(order[end - 1]));
    for (first = end - 1; first != 0 && delta(item_of(order[first - 1])).key == newest.key;)
      --first;
    if (end - first == 1 || !is_open(newest)) continue;
    stack_.clear();
    for (std::size_t i = end; i != first && stack_.put_under(delta(item_of(order[i - 1])));) --i;
    // So that it never moves.
    stacked_.reserve(room);
    LogDelta& whole = deltas_[item_of(order[end - 1])];
    whole.value = stacked_.data() + stacked_.size();
    whole.value_size = static_cast<std::uint16_t>(stack_.steps().size());
    stacked_.append(stack_.steps());
  }
}

// Flattened, so that the reader and the draft stay in registers.
[[gnu::flatten]] std::optional<Records> LeafDecoder::merge(std::span<const std::string_view> page,
                                                           std::span<const SortEntry> log,
                                                           std::size_t weight) {
  RecordsBuilder::Draft draft = builder_.start(weight);
  DeltaOverlay deltas(
      log.size(), [&](std::size_t i) { return delta(item_of(log[i])); },
      [&](const Record& record) { return draft.add({}, record); });
  using Base = decltype(deltas)::Base;
  PageReader::KeyBuffer key;
  PageReader reader(page, key);
  for (CodedRecord stored; reader.next(stored);) {
    const Base base = deltas.reach(reader.key());
    if (base == Base::stop) return std::nullopt;
    if (base == Base::is_extended && !deltas.extend({{}, stored.value, stored.kind}, stack_)) {
      return std::nullopt;
    }
    // In two parts: to load the bytes just stored into the key along with the others would stall.
    const std::string_view shared(key.data(), stored.shared);
    if (base == Base::stays && !draft.add(shared, {stored.rest, stored.value, stored.kind})) {
      return std::nullopt;
    }
  }
  return deltas.finish() && reader.ok() ? std::optional(draft.finish()) : std::nullopt;
}

}  // namespace deltaleaf::internal

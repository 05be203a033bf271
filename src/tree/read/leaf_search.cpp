#include "tree/read/leaf_search.h"

#include "format/bloom_filter.h"
#include "format/resolver.h"

namespace deltaleaf::internal {
namespace {

// A filter then sends one lookup in a hundred to the device in vain.
constexpr std::size_t kFilterBitsPerKey = 10;
constexpr std::size_t kFilterOverhead = sizeof(Node) + 2 * Pool::kOverhead;

}  // namespace

std::optional<Record> LeafSearch::in_cache() {
  const NodeCache& cache = path_->storage.cache;
  const auto holds_key = [&](const Node* node) {
    return node != nullptr && node->records().key(0) == key_;
  };
  if (const Node* node = cache.find(record_id_); holds_key(node)) return node->records()[0];
  if (holds_key(cache.find(record_id_.absent()))) return Record{key_, {}, Kind::remove};

  in_log_ =
      leaf_.log_keys.may_hold(key_) ? ask(cache.find(NodeId::of_log_filter(leaf_))) : Presence::no;
  const NodeId page_filter = NodeId::of_page_filter(leaf_);
  in_page_ = ask(cache.hold(page_filter).get());
  if (in_page_ != Presence::no) return std::nullopt;
  // Only this counts as a use, so that the filters leave the cache once lookups find their keys.
  static_cast<void>(cache.find(page_filter));
  path_->page_filters.saved_a_read();
  return in_log_ == Presence::no ? std::optional(Record{key_, {}, Kind::remove}) : std::nullopt;
}

LeafSearch::Presence LeafSearch::ask(const Node* filter) const {
  if (filter == nullptr) return Presence::unknown;
  return bloom::may_hold(filter->records()[0].value, checksum64(key_)) ? Presence::likely
                                                                       : Presence::no;
}

Result<std::optional<Record>> LeafSearch::on_device(ReadBuffer& buffer) {
  ExtentPart part = plan();
  // An operand in the log would need the page too.
  if (in_log_ == Presence::likely && in_page_ != Presence::no && admission_ != Admission::leaf &&
      !wants_page_filter_ && !leaf_.has_steps) {
    const ExtentPart log = ExtentPart::of_log(leaf_);
    DELTALEAF_TRY(buffer.read({&log, 1}));
    Result<std::optional<Record>> delta = buffer.find(0, key_);
    if (delta && *delta) cache_outcome(buffer, *delta);
    if (!delta || *delta) return delta;
    part = ExtentPart::of_page_with(leaf_, key_);
  }
  DELTALEAF_TRY(buffer.read({&part, 1}));
  return finish(buffer, 0);
}

ExtentPart LeafSearch::plan() {
  has_planned_ = true;
  admission_ = path_->storage.cache.admits(leaf_, record_id_);
  wants_page_filter_ = in_page_ == Presence::unknown && admission_ != Admission::leaf &&
                       has_room_for_filter(leaf_.page_records) && path_->page_filters.spend();
  return admission_ == Admission::leaf || wants_page_filter_ ? ExtentPart::whole(leaf_)
                                                             : least_part();
}

ExtentPart LeafSearch::least_part() const {
  if (in_page_ == Presence::no) return ExtentPart::of_log(leaf_);
  return in_log_ == Presence::no ? ExtentPart::of_page_with(leaf_, key_)
                                 : ExtentPart::with_key(leaf_, key_);
}

// A leaf that is not worth caching is searched without being decoded.
Result<std::optional<Record>> LeafSearch::finish(ReadBuffer& buffer, std::size_t index) {
  if (admission_ == Admission::leaf) {
    Result<Shared<const Node>> node = buffer.node(index, true);
    DELTALEAF_TRY(node);
    decoded_ = std::move(*node);
    const Node::Position position = decoded_->search(key_);
    return position.exact ? std::optional(decoded_->records()[position.index]) : std::nullopt;
  }
  const Result<ExtentImage> image = buffer.image(index);
  DELTALEAF_TRY(image);
  Result<std::optional<Record>> record = buffer.find(*image, key_);
  DELTALEAF_TRY(record);
  if (in_page_ == Presence::unknown && !*record) path_->page_filters.looked_in_vain();
  if (wants_page_filter_) cache_filter(buffer, NodeId::of_page_filter(leaf_), image->page());
  if (in_log_ == Presence::unknown && has_planned_) {
    cache_filter(buffer, NodeId::of_log_filter(leaf_), image->log());
  }
  cache_outcome(buffer, *record);
  return record;
}

// Unless all leaves could have one like it, it would be evicted before its first use.
bool LeafSearch::has_room_for_filter(std::size_t keys) const {
  return (kFilterOverhead + keys * kFilterBitsPerKey / 8) * path_->tree.page_bytes() <
         path_->storage.pool.plan().share * 3 / 4 * leaf_.page_bytes;
}

void LeafSearch::cache_filter(ReadBuffer& buffer, const NodeId& id,
                              std::span<const std::string_view> blocks) const {
  if (blocks.empty() || !has_room_for_filter(0)) return;
  std::vector<std::uint64_t> hashes;
  for (const std::string_view block : blocks) {
    KeyedRecordReader reader(block);
    for (Record record; reader.next(record);) hashes.push_back(checksum64(record.key));
    if (!reader.ok()) return;
  }
  if (!has_room_for_filter(hashes.size())) return;
  std::string filter(1 + hashes.size() * kFilterBitsPerKey / 8, '\0');
  for (const std::uint64_t hash : hashes) bloom::add(filter, hash);
  buffer.cache_record(id, {{}, filter}, Worth::high);
}

void LeafSearch::cache_outcome(ReadBuffer& buffer, const std::optional<Record>& record) const {
  if (admission_ != Admission::record) return;
  if (record && resolve(*record)) {
    buffer.cache_record(record_id_, *record);
  } else {
    buffer.cache_record(record_id_.absent(), {key_, {}, Kind::put});
  }
}

}  // namespace deltaleaf::internal

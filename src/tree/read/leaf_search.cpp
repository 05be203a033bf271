#include "tree/read/leaf_search.h"

#include "format/bloom_filter.h"
#include "format/resolver.h"

namespace deltaleaf::internal {
namespace {

// A filter then sends one lookup in a hundred to the log in vain.
constexpr std::size_t kLogFilterBitsPerKey = 10;
constexpr std::size_t kLogFilterOverhead = sizeof(Node) + 2 * Pool::kOverhead;

}  // namespace

std::optional<Record> LeafSearch::in_cache() {
  const NodeCache& cache = path_->storage.cache;
  const auto holds_key = [&](const Node* node) {
    return node != nullptr && node->records().key(0) == key_;
  };
  if (const Node* node = cache.find(record_id_); holds_key(node)) return node->records()[0];
  if (holds_key(cache.find(record_id_.absent()))) return Record{key_, {}, Kind::remove};

  if (!leaf_.log_keys.may_hold(key_)) {
    in_log_ = InLog::no;
  } else if (const Node* filter = cache.find(NodeId::of_log_filter(leaf_))) {
    const bool passes = bloom::may_hold(filter->records()[0].value, checksum64(key_));
    in_log_ = passes ? InLog::likely : InLog::no;
  }
  return std::nullopt;
}

Result<std::optional<Record>> LeafSearch::on_device(ReadBuffer& buffer) {
  ExtentPart part = plan();
  // An operand in the log would need the page too.
  if (in_log_ == InLog::likely && admission_ != Admission::leaf && !leaf_.has_steps) {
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
  return admission_ == Admission::leaf ? ExtentPart::whole(leaf_) : least_part();
}

ExtentPart LeafSearch::least_part() const {
  return in_log_ == InLog::no ? ExtentPart::of_page_with(leaf_, key_)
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
  if (in_log_ == InLog::unknown && has_planned_) cache_log_filter(buffer, *image);
  cache_outcome(buffer, *record);
  return record;
}

// Unless all leaves could have one like it, it would be evicted before its first use.
void LeafSearch::cache_log_filter(ReadBuffer& buffer, const ExtentImage& image) const {
  const std::size_t room = path_->storage.pool.plan().share * leaf_.page_bytes /
                           std::max<std::uint64_t>(path_->tree.page_bytes(), 1);
  if (room <= kLogFilterOverhead || image.log().empty()) return;
  std::vector<std::uint64_t> hashes;
  for (const std::string_view block : image.log()) {
    KeyedRecordReader reader(block);
    for (Record delta; reader.next(delta);) hashes.push_back(checksum64(delta.key));
    if (!reader.ok()) return;
  }
  std::string filter(1 + hashes.size() * kLogFilterBitsPerKey / 8, '\0');
  if (kLogFilterOverhead + filter.size() > room) return;
  for (const std::uint64_t hash : hashes) bloom::add(filter, hash);
  buffer.cache_record(NodeId::of_log_filter(leaf_), {{}, filter});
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

#include "ops/estimate.h"

#include <algorithm>
#include <cmath>

#include "base/range_set.h"
#include "format/long_keys.h"
#include "format/page.h"
#include "format/stored_key.h"
#include "tree/read/inner_walk.h"

namespace deltaleaf::internal {

namespace {

// The bytes after the first `skip` as a number from 0 to 1.
double fraction_of(std::string_view key, std::size_t skip) {
  return std::ldexp(head_of(after(key, std::min(skip, key.size()))), -32);
}

class Estimator final : public InnerWalk::Visitor {
 public:
  /// `tree` is the prefix of the keys in `range`.
  Estimator(ReadPath& path, std::string_view tree, Fences range)
      : path_(path), tree_(tree), range_(range) {}

  Result<Estimate> run() {
    DELTALEAF_TRY(InnerWalk(path_, range_, *this).run());
    for (const Shared<const Segment>& segment : segments_) add_pending(*segment);
    const double keys = std::max(keys_, 0.0);
    const double bytes = std::max(bytes_ - keys * static_cast<double>(tree_.size()), 0.0);
    return Estimate{static_cast<std::uint64_t>(std::llround(keys)),
                    keys < 0.5 ? 0 : static_cast<std::uint64_t>(std::llround(bytes))};
  }

 private:
  void segment(const Segment& segment) override {
    segments_.emplace_back(&segment);
    if (segment.ranges == 0) return;
    segment.index(path_.storage.pool)
        .for_each_range(Sequence::newest, [&](const PendingRange& range) {
          auto [begin, end] = segment.whole_range(range.begin, range.end);
          removed_.add(std::move(begin), end.empty() ? std::string(kEndOfKeys) : std::move(end));
        });
  }

  bool enters(const NodeRef& node, unsigned, Fences fences) override {
    if (!range_.covers(fences) || node.digest.keys == 0 ||
        removed_.overlaps(fences.lower, fences.upper))
      return true;
    add(node.digest, 1);
    return false;
  }

  void leaf(const LeafRef& leaf, Fences fences, Fences) override {
    const auto share_in = [&](std::string_view begin, std::string_view end) {
      return std::max(share_below(leaf, fences, std::min(end, range_.upper)) -
                          share_below(leaf, fences, std::max(begin, range_.lower)),
                      0.0);
    };
    double share = share_in(range_.lower, range_.upper);
    auto range = removed_.ranges().upper_bound(fences.lower);
    if (range != removed_.ranges().begin()) --range;
    for (; range != removed_.ranges().end() && fences.below_upper(range->first); ++range) {
      share -= share_in(range->first, range->second);
    }
    add(Digest::of(leaf), std::max(share, 0.0));
  }

  // How much of the leaf lies below `key`.
  [[nodiscard]] double share_below(const LeafRef& leaf, Fences fences, std::string_view key) const {
    if (key <= fences.lower) return 0;
    if (!fences.below_upper(key)) return 1;
    if (const Shared<const Node> cached = path_.storage.cache.hold(NodeId::of(leaf));
        cached && cached->size() != 0) {
      return static_cast<double>(cached->search(key).index) / static_cast<double>(cached->size());
    }
    const bool is_end = !key.starts_with(tree_);
    if (is_end || key == tree_) {
      // The leaf may reach into other trees, unless it is the store's first or last.
      const std::string_view outer = is_end ? fences.upper : fences.lower;
      const bool is_alone = outer.empty() || outer.starts_with(kCatalogPrefix);
      const bool has_both = fences.lower.starts_with(tree_) || fences.upper.starts_with(tree_);
      if (is_alone && (has_both || tree_ == TreePrefix(Tree{}).view())) return is_end ? 1 : 0;
      return has_both ? 0.5 : (is_end ? 0.75 : 0.25);
    }
    const std::size_t known =
        std::max(common_prefix(key, fences.lower), common_prefix(key, fences.upper));
    if (leaf.page_blocks > 1 && known >= leaf.page_prefix) {
      const PageBlocks blocks = blocks_with_key(leaf, key);
      return static_cast<double>(blocks.first + blocks.last + 1) / (2.0 * leaf.page_blocks);
    }
    if (fences.lower.empty() || fences.upper.empty()) return fences.lower.empty() ? 0 : 1;
    const std::size_t skip = common_prefix(fences.lower, fences.upper);
    const double low = fraction_of(fences.lower, skip);
    const double width = fraction_of(fences.upper, skip) - low;
    return width > 0 ? (fraction_of(key, skip) - low) / width : 0.5;
  }

  // Each pending put counts as a new key, and each remove as that of an old one.
  void add_pending(const Segment& segment) {
    const auto prefix = static_cast<double>(segment.prefix().size());
    const double usual = keys_ >= 1 ? bytes_ / keys_ : 0;
    if (range_.covers(segment.fences()) && segment.ranges == 0) {
      constexpr double kDeltaOverhead = 5;
      const std::lock_guard latch(path_.tree.latch());
      const auto removes = static_cast<double>(segment.removes);
      const auto count = static_cast<double>(segment.deltas.count());
      keys_ += count - 2 * removes;
      bytes_ += static_cast<double>(segment.deltas.bytes()) + count * (prefix - kDeltaOverhead) -
                removes * usual;
      return;
    }
    std::string key;
    DeltaBuffer::Reader reader(segment.deltas);
    for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
      const Record& record = delta.record;
      key.assign(segment.prefix()).append(record.key);
      if (!range_.contains(key) || range_end(record) || removed_.contains(key)) continue;
      const bool is_remove = record.kind == Kind::remove;
      keys_ += is_remove ? -1 : 1;
      bytes_ += is_remove ? -usual : static_cast<double>(key.size() + first_step(record).size());
    }
  }

  void add(const Digest& digest, double share) {
    keys_ += share * digest.keys;
    bytes_ += share * digest.bytes;
  }

  ReadPath& path_;
  const std::string_view tree_;
  const Fences range_;
  std::vector<Shared<const Segment>> segments_;
  RangeSet removed_;
  double keys_ = 0;
  double bytes_ = 0;
};

}  // namespace

Result<Estimate> estimate(ReadPath& path, Tree tree, const KeyRange& range) {
  const TreePrefix prefix(tree);
  const auto [begin, end] = whole_range(tree, range);
  if (begin == end) return Estimate{};
  const LongKeys keys(path.storage.geometry);
  return Estimator(path, prefix.view(), {keys.lower_bound(begin), keys.upper_bound(end)}).run();
}

}  // namespace deltaleaf::internal

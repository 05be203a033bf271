#include "backup/pending_digest.h"

#include <vector>

namespace deltaleaf::internal {
namespace {

// A leaf with more pending keys has changed enough to be worth reading whole.
constexpr std::size_t kMostListedBytes = 2 * kKiB;
constexpr std::size_t kOpenKeysAtOnce = 64;

}  // namespace

void PendingDigest::add(const Segment& segment) {
  if (segment.deltas.empty()) return;
  DeltaIndex& index = segment.index(storage_.pool);
  index.for_each_range(moment_.sequence, [&](const PendingRange& range) {
    const auto [begin, end] = segment.whole_range(range.begin, range.end);
    add_range(begin, end);
  });
  const auto scan = [&](std::string_view from, const auto& visit) {
    index.scan(from, true, moment_.sequence, visit);
    return Status{};
  };
  const auto gather = [&](std::string_view key) {
    index.gather(key, moment_.sequence, stack_);
    return Status{};
  };
  static_cast<void>(add_keys(segment.prefix(), scan, gather));
}

Status PendingDigest::add(ScratchRef table) {
  ScratchReader reader(storage_, table);
  const Result<std::span<const PendingRange>> ranges = reader.ranges();
  DELTALEAF_TRY(ranges);
  for (const PendingRange& range : *ranges) {
    if (range.sequence <= moment_.sequence) add_range(range.begin, range.end);
  }
  const auto scan = [&](std::string_view from, const auto& visit) {
    return reader.scan(from, true, moment_.sequence, visit);
  };
  const auto gather = [&](std::string_view key) {
    return reader.gather(key, moment_.sequence, stack_);
  };
  return add_keys({}, scan, gather);
}

// A scan gives only the newest delta of a key, and one more operand may look just like the last.
// So all the steps of such keys are gathered, which cannot be done during the scan.
template <class Scan, class Gather>
Status PendingDigest::add_keys(std::string_view prefix, Scan scan, Gather gather) {
  std::vector<std::string> open;
  std::string key;
  const auto visit = [&](const Record& delta, bool visible) {
    key.assign(prefix).append(delta.key);
    if (key >= upper_) return false;
    if (visible && is_open(delta)) {
      open.push_back(key);
    } else if (visible) {
      stack_.clear();
      stack_.put_under(delta);
      add_stacked(key);
    }
    return open.size() < kOpenKeysAtOnce;
  };
  for (std::string from = lower_;; from = open.back() + '\0') {
    open.clear();
    DELTALEAF_TRY(scan(after(from, prefix.size()), visit));
    for (const std::string& one : open) {
      stack_.clear();
      DELTALEAF_TRY(gather(after(one, prefix.size())));
      add_stacked(one);
    }
    if (open.size() < kOpenKeysAtOnce) return {};
  }
}

void PendingDigest::add_stacked(const std::string& key) {
  const std::uint64_t steps = digest_of_steps(stack_.steps());
  is_empty_ = false;
  sum_ += checksum64(key, steps);
  if (!is_listing_) return;
  keys_.emplace(key, steps);
  listed_bytes_ += key.size() - common_prefix(key, lower_) + sizeof steps;
  if (listed_bytes_ > kMostListedBytes) stop_listing();
}

void PendingDigest::add_range(std::string_view begin, std::string_view end) {
  begin = std::max<std::string_view>(begin, lower_);
  end = end.empty() ? upper_ : std::min<std::string_view>(end, upper_);
  if (begin >= end) return;
  is_empty_ = false;
  sum_ += scatter(checksum64(begin, checksum64(end, 1)));
  stop_listing();
}

void PendingDigest::stop_listing() {
  is_listing_ = false;
  keys_.clear();
}

}  // namespace deltaleaf::internal

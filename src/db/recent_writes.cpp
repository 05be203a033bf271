#include "db/recent_writes.h"

#include "format/changes.h"

namespace deltaleaf::internal {
namespace {

// Past this share of the budget the oldest commits are forgotten, and those who missed them retry.
constexpr std::size_t kBudgetShare = 16;
constexpr std::size_t kCommitOverhead = 64;

}  // namespace

void ReadSet::add(std::string begin, std::string end) {
  if (begin >= end) return;
  auto next = ranges_.upper_bound(begin);
  if (next != ranges_.begin() && std::prev(next)->second >= begin) {
    --next;
    if (next->second >= end) return;
    begin = next->first;
  }
  while (next != ranges_.end() && next->first <= end) {
    if (next->second > end) end = next->second;
    next = ranges_.erase(next);
  }
  ranges_.emplace_hint(next, std::move(begin), std::move(end));
}

bool ReadSet::contains(std::string_view key) const {
  const auto next = ranges_.upper_bound(key);
  return next != ranges_.begin() && key < std::prev(next)->second;
}

void RecentWrites::close(Sequence last) {
  open_.erase(open_.find(last));
  while (!commits_.empty() && (open_.empty() || commits_.front().sequence <= *open_.begin())) {
    drop_oldest();
  }
}

void RecentWrites::drop_oldest() {
  bytes_ -= commits_.front().keys.size() + kCommitOverhead;
  commits_.pop_front();
}

void RecentWrites::record(Sequence sequence, std::string_view changes) {
  const std::size_t limit = pool_.capacity() / kBudgetShare;
  std::size_t size = 0;
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    size += change_size({}, {change.key, {}, Kind::remove});
  }
  if (size + kCommitOverhead > limit) return forget_through(sequence);
  while (bytes_ + size + kCommitOverhead > limit) forget_through(commits_.front().sequence);

  Buffer keys(pool_, size);
  char* to = keys.data();
  for (ChangeReader reader(changes); reader.next(change);) {
    to = store_change(to, {}, {change.key, {}, Kind::remove});
  }
  commits_.push_back({sequence, std::move(keys)});
  bytes_ += size + kCommitOverhead;
}

void RecentWrites::forget_through(Sequence sequence) {
  forgotten_ = sequence;
  while (!commits_.empty() && commits_.front().sequence <= sequence) drop_oldest();
}

std::optional<Sequence> RecentWrites::conflict(const ReadSet& reads, Sequence read_at) const {
  if (reads.empty()) return std::nullopt;
  if (read_at < forgotten_) return forgotten_;
  for (auto commit = commits_.rbegin(); commit != commits_.rend() && commit->sequence > read_at;
       ++commit) {
    Record change;
    for (ChangeReader reader(view_of(commit->keys.span())); reader.next(change);) {
      if (reads.contains(change.key)) return commit->sequence;
    }
  }
  return std::nullopt;
}

}  // namespace deltaleaf::internal

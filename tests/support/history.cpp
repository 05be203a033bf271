#include "support/history.h"

#include <algorithm>
#include <utility>

#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {

namespace {

// An operand that comes later may have been made before a record expired, so `state` keeps those.
bool holds_now(const Model& state, const Model& found) {
  // Most states are not the one, and a copy of each would be most of the simulator's time.
  for (const auto& [name, records] : found.trees) {
    const auto tree = state.trees.find(name);
    if (tree == state.trees.end() || !std::ranges::includes(tree->second, records)) return false;
  }
  Model now = state;
  now.expire(test_time());
  return now == found;
}

}  // namespace

void History::restart(Model durable) {
  base_ = std::move(durable);
  entries_.clear();
  durable_count_ = 0;
}

void History::begin(Commit commit) { entries_.push_back({.commit = std::move(commit)}); }

void History::acknowledge() { entries_.back().in_doubt = false; }

void History::withdraw() { entries_.pop_back(); }

void History::mark_durable() {
  while (!entries_.empty() && !entries_.front().in_doubt) {
    base_.apply(entries_.front().commit);
    entries_.pop_front();
  }
  durable_count_ = acknowledged_count();
}

std::size_t History::acknowledged_count() const {
  std::size_t count = entries_.size();
  while (count > 0 && entries_[count - 1].in_doubt) --count;
  return count;
}

bool History::leads_to(const Model& found, Model state, std::size_t next, std::size_t least) const {
  for (;; ++next) {
    if (next >= least && holds_now(state, found)) return true;
    if (next == entries_.size()) return false;
    const bool may_be_skipped = entries_[next].in_doubt && next + 1 < entries_.size();
    if (may_be_skipped && leads_to(found, state, next + 1, least)) return true;
    state.apply(entries_[next].commit);
  }
}

void History::require_match(const Model& found, std::size_t least) const {
  if (leads_to(found, base_, 0, least)) return;
  Model latest = base_;
  for (const Entry& entry : entries_) latest.apply(entry.commit);
  throw Violation("I6: the store holds no allowed prefix of the " +
                  std::to_string(entries_.size()) + " latest commits.\nAgainst none of them, " +
                  describe_difference(base_, found) + "\nAgainst all of them, " +
                  describe_difference(latest, found));
}

}  // namespace deltaleaf::test

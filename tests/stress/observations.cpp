#include "stress/observations.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <string>

#include "support/check.h"

namespace deltaleaf::test {

std::uint64_t Interval::tick() {
  static std::atomic<std::uint64_t> clock{1};
  // A stronger order would hide the store's own races from ThreadSanitizer.
  return clock.fetch_add(1, std::memory_order_relaxed);
}

Observations::Event Observations::event(Tree tree, std::size_t key, Value value, Interval when) {
  Event made{tree.id, key, std::nullopt, when};
  if (value) made.value_hash = std::hash<std::string_view>()(*value);
  return made;
}

void Observations::wrote(Tree tree, std::size_t key, Value value, Interval when) {
  writes_.push_back(event(tree, key, value, when));
}

void Observations::read(Tree tree, std::size_t key, Value value, Interval when,
                        std::source_location where) {
  reads_.push_back(event(tree, key, value, when));
  reads_.back().line = where.line();
}

void Observations::dropped(Tree tree, std::uint64_t begin) {
  drops_.push_back(event(tree, 0, std::nullopt, {begin}));
}

void Observations::add(const Observations& other) {
  writes_.insert(writes_.end(), other.writes_.begin(), other.writes_.end());
  reads_.insert(reads_.end(), other.reads_.begin(), other.reads_.end());
  drops_.insert(drops_.end(), other.drops_.begin(), other.drops_.end());
}

bool Observations::explains(const std::vector<Event>& writes, const Event& read) const {
  // Any write that ended before this tick was replaced before the read began.
  std::uint64_t replaced_before = 0;
  for (const Event& write : writes) {
    if (write.when.end < read.when.begin) {
      replaced_before = std::max(replaced_before, write.when.begin);
    }
  }
  const auto may_be_seen = [&](const Event& write) {
    return write.tree == read.tree && write.value_hash == read.value_hash &&
           write.when.begin < read.when.end && write.when.end > replaced_before;
  };
  return (!read.value_hash && replaced_before == 0) || std::ranges::any_of(writes, may_be_seen) ||
         std::ranges::any_of(drops_, may_be_seen);
}

void Observations::require_no_stale_or_missing_value() const {
  std::map<std::pair<std::uint32_t, std::size_t>, std::vector<Event>> by_key;
  for (const Event& write : writes_) by_key[{write.tree, write.key}].push_back(write);
  for (const Event& read : reads_) {
    if (explains(by_key[{read.tree, read.key}], read)) continue;
    const auto describe = [](const Event& event) {
      return (event.value_hash ? std::to_string(*event.value_hash % 10'000) : "missing") + " at " +
             std::to_string(event.when.begin) + "-" + std::to_string(event.when.end);
    };
    std::string message = "key " + std::to_string(read.key) + " of tree " +
                          std::to_string(read.tree) + " was read in line " +
                          std::to_string(read.line) + " as " + describe(read);
    for (const Event& write : by_key[{read.tree, read.key}]) {
      message += "; written as " + describe(write);
    }
    throw Violation(message);
  }
}

}  // namespace deltaleaf::test

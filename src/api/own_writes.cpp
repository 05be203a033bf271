#include "api/own_writes.h"

#include "format/asked_expiry.h"
#include "format/changes.h"

namespace deltaleaf::internal {

void OwnWrites::reserve_undos(std::size_t more) {
  if (undo_.size() + more > undo_.capacity()) undo_.reserve(2 * undo_.size() + more);
}

void OwnWrites::write(std::string key, const Step& step) {
  const bool keeps_undo = !savepoints_.empty();
  Undo undo;
  if (keeps_undo) {
    undo.key = key;
    reserve_undos(1);
  }
  const auto old = map_.find(key);
  Write write{step.type == Step::Type::remove ? Kind::remove : Kind::put};
  if (step.is_open() || asks_for_expiry(step)) {
    write.kind = Kind::steps;
    if (step.is_open() && old == map_.end() && removed_.contains(key))
      append_step(write.value, {Step::Type::remove});
    if (step.is_open() && old != map_.end() && old->second.kind != Kind::steps)
      append_step(write.value, first_step(as_delta(*old)));
    append_step(write.value, step);
  } else {
    write.value = step.bytes;
  }

  if (old == map_.end()) {
    map_.emplace(std::move(key), std::move(write));
  } else if (step.is_open() && old->second.kind == Kind::steps) {
    undo.size = old->second.value.size();
    old->second.value.append(write.value);
  } else if (keeps_undo) {
    Map fresh;
    fresh.emplace(std::move(key), std::move(write));
    undo.old = map_.extract(old);
    map_.merge(fresh);
  } else {
    old->second = std::move(write);
  }
  if (keeps_undo) undo_.push_back(std::move(undo));
}

void OwnWrites::remove_range(std::string begin, std::string end) {
  auto write = map_.lower_bound(begin);
  const auto last = map_.lower_bound(end);
  if (!savepoints_.empty()) reserve_undos(static_cast<std::size_t>(std::distance(write, last)));
  ranges_.emplace_back(begin, end);
  try {
    removed_.add(std::move(begin), std::move(end));
  } catch (...) {
    ranges_.pop_back();
    throw;
  }
  while (write != last) {
    Map::node_type old = map_.extract(write++);
    if (!savepoints_.empty()) undo_.push_back({.old = std::move(old)});
  }
}

bool OwnWrites::rollback_to_savepoint() {
  if (savepoints_.empty()) return false;
  const Savepoint savepoint = savepoints_.back();
  if (ranges_.size() != savepoint.ranges) {
    RangeSet earlier;
    for (std::size_t i = 0; i < savepoint.ranges; ++i)
      earlier.add(ranges_[i].first, ranges_[i].second);
    removed_ = std::move(earlier);
    ranges_.resize(savepoint.ranges);
  }
  for (; undo_.size() > savepoint.undos; undo_.pop_back()) {
    Undo& undo = undo_.back();
    if (undo.size) {
      map_.find(undo.key)->second.value.resize(*undo.size);
      continue;
    }
    map_.erase(undo.key);
    map_.insert(std::move(undo.old));
  }
  savepoints_.pop_back();
  return true;
}

bool OwnWrites::release_savepoint() {
  if (savepoints_.empty()) return false;
  savepoints_.pop_back();
  if (savepoints_.empty()) undo_.clear();
  return true;
}

void OwnWrites::move_to(std::string& changes) {
  for (const auto& [begin, end] : removed_.ranges()) append_range_removal(changes, begin, end);
  for (; !map_.empty(); map_.erase(map_.begin()))
    append_change(changes, {}, as_delta(*map_.begin()));
}

}  // namespace deltaleaf::internal

#include <vector>

#include "support/check.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

constexpr std::size_t kMostReaders = 10;

}  // namespace

CursorOptions Workload::any_bounds(Tree tree, const Records& records) {
  CursorOptions options{.tree = tree};
  if (random_.one_in(4)) options.lower_bound = key_near(records);
  if (random_.one_in(4)) options.upper_bound = key_near(records);
  if (random_.one_in(5)) {
    options.prefix = key_near(records);
    options.prefix.resize(random_.below(options.prefix.size() + 1));
  }
  return options;
}

void Workload::wander(CheckedCursor& cursor, const Records& records) {
  for (auto legs = random_.between(1, 4); legs > 0; --legs) {
    switch (random_.below(cursor.valid() ? 14 : 7)) {
      case 0: cursor.first(); break;
      case 1: cursor.last(); break;
      case 2:
      case 3: cursor.seek(key_near(records)); break;
      case 4:
      case 5: cursor.seek_for_prev(key_near(records)); break;
      default: break;
    }
    const auto move = random_.one_in(2) ? &CheckedCursor::next : &CheckedCursor::prev;
    for (auto moves = random_.below(random_.one_in(10) ? 300 : 8); moves > 0; --moves) {
      (cursor.*move)();
    }
  }
}

void Workload::read_some(const Snapshot& snapshot, const Model& model) {
  for (const auto& [name, records] : model.trees) {
    const Tree tree = tree_named(snapshot, name);
    const std::string key = key_near(records);
    require_value(key, must(snapshot.get(tree, key)), records);
    const CursorOptions bounds = any_bounds(tree, records);
    CheckedCursor cursor(snapshot.cursor(bounds), bounds, records);
    wander(cursor, records);
  }
}

void Workload::get() {
  const std::string name = any_tree();
  const Records& records = model_.trees.at(name);
  const std::string key = key_near(records);
  if (random_.one_in(2)) {
    require_value(key, must(db_->get(handle(name), key)), records);
    return;
  }
  std::string value = "left over";
  const bool found = must(db_->get_into(handle(name), key, value));
  require_value(key, found ? std::optional(value) : std::nullopt, records);
}

void Workload::multi_get() {
  const std::string name = any_tree();
  const Records& records = model_.trees.at(name);
  std::vector<std::string> keys(random_.below(40));
  for (std::string& key : keys) key = key_near(records);
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  const auto values = must(db_->multi_get(handle(name), views));
  require(values.size() == keys.size(), "multi_get answers every key");
  for (std::size_t i = 0; i < keys.size(); ++i) require_value(keys[i], values[i], records);
}

void Workload::walk() {
  const std::string name = any_tree();
  const Records& records = model_.trees.at(name);
  const CursorOptions bounds = any_bounds(handle(name), records);
  CheckedCursor cursor(db_->cursor(bounds), bounds, records);
  wander(cursor, records);
}

void Workload::open_reader() {
  if (readers_.size() >= kMostReaders) return;
  Reader& reader = readers_.emplace_back(Reader{.model = model_});
  if (random_.one_in(2)) {
    reader.snapshot = db_->snapshot();
  } else {
    reader.cursor.emplace(db_->cursor(), CursorOptions{}, reader.model.trees.at(""));
  }
}

// These last through many flushes, and differ from each other in a few keys.
void Workload::hold_snapshots() {
  for (auto count = random_.between(2, 4); count > 0 && readers_.size() < kMostReaders - 3;
       --count) {
    readers_.push_back({.model = model_, .uses = 12, .snapshot = db_->snapshot()});
    change_batch();
  }
}

void Workload::use_reader() {
  if (readers_.empty()) return;
  const auto chosen = std::next(readers_.begin(), static_cast<int>(random_.below(readers_.size())));
  // A reader that meets an error is not used again.
  std::list<Reader> in_use;
  in_use.splice(in_use.end(), readers_, chosen);
  Reader& reader = in_use.front();
  if (reader.cursor) wander(*reader.cursor, reader.model.trees.at(""));
  if (reader.snapshot) read_some(*reader.snapshot, reader.model);
  if (!random_.one_in(reader.uses)) {
    readers_.splice(readers_.end(), in_use);
  } else if (reader.snapshot) {
    require_contents(*reader.snapshot, reader.model);
  }
}

}  // namespace deltaleaf::test

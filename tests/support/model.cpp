#include "support/model.h"

#include <algorithm>

#include "support/check.h"

namespace deltaleaf::test {
namespace {

void erase_range(Records& records, const std::string& begin,
                 const std::optional<std::string>& end) {
  if (end && *end <= begin) return;
  records.erase(records.lower_bound(begin), end ? records.lower_bound(*end) : records.end());
}

std::string describe_value(std::string_view key, const std::optional<std::string>& expected,
                           const std::optional<std::string>& found) {
  return "key " + show(key) + " should be " + show_value(expected) + " and is " + show_value(found);
}

void read_tree(Cursor cursor, const std::string& name, Model& model) {
  Records& records = model.trees[name];
  for (cursor.first(); cursor.valid(); cursor.next()) {
    require(records.empty() || records.rbegin()->first < cursor.key(), "a scan ascends");
    std::string key(cursor.key());
    if (const std::optional<TimePoint> expiry = cursor.expires_at())
      model.expiries[{name, key}] = *expiry;
    records.emplace_hint(records.end(), std::move(key), cursor.value());
  }
  must(cursor.status());
}

void list_differences(const std::string& tree, const Records& expected, const Records& found,
                      std::vector<std::string>& lines) {
  const std::string place = "in tree " + show(tree) + ", ";
  for (const auto& [key, value] : expected) {
    const std::optional<std::string> other = lookup(found, key);
    if (other != value) lines.push_back(place + describe_value(key, value, other));
  }
  for (const auto& [key, value] : found) {
    if (!expected.contains(key)) lines.push_back(place + describe_value(key, std::nullopt, value));
  }
}

}  // namespace

void Model::apply(const Commit& commit) {
  for (const Change& change : commit) {
    Records& records = trees[change.tree];
    const auto expiry = expiries.find({change.tree, change.key});
    const bool is_live = records.contains(change.key) &&
                         (expiry == expiries.end() || change.made_at < expiry->second);
    if (change.kind == Change::Kind::merge && is_live) {
      records[change.key] += change.value.value_or("");
      continue;
    }
    switch (change.kind) {
      case Change::Kind::merge:
      case Change::Kind::put:
        records[change.key] = change.value.value_or("");
        if (expiry != expiries.end()) expiries.erase(expiry);
        if (change.expires_at) expiries[{change.tree, change.key}] = *change.expires_at;
        continue;
      case Change::Kind::remove:
        records.erase(change.key);
        if (expiry != expiries.end()) expiries.erase(expiry);
        continue;
      case Change::Kind::remove_range: erase_range(records, change.key, change.value); break;
      case Change::Kind::create_tree: break;
      case Change::Kind::drop_tree: trees.erase(change.tree); break;
    }
    std::erase_if(expiries, [&](const auto& entry) {
      const auto tree = trees.find(entry.first.first);
      return tree == trees.end() || !tree->second.contains(entry.first.second);
    });
  }
}

void Model::expire(TimePoint now) {
  std::erase_if(expiries, [&](const auto& entry) {
    return entry.second <= now && trees.at(entry.first.first).erase(entry.first.second) != 0;
  });
}

std::optional<std::string> lookup(const Records& records, std::string_view key) {
  const auto found = records.find(key);
  if (found == records.end()) return std::nullopt;
  return found->second;
}

Tree tree_named(const Snapshot& snapshot, std::string_view name) {
  return name.empty() ? Tree{} : must(snapshot.open_tree(name));
}

Records read_records(Cursor cursor) {
  Model model;
  read_tree(std::move(cursor), "", model);
  return std::move(model.trees[""]);
}

Model read_model(const Snapshot& snapshot) {
  Model model;
  read_tree(snapshot.cursor(), "", model);
  const std::vector<std::string> names = must(snapshot.tree_names());
  require(std::ranges::is_sorted(names), "tree names come sorted");
  for (const std::string& name : names) {
    read_tree(snapshot.cursor({.tree = tree_named(snapshot, name)}), name, model);
  }
  return model;
}

std::string describe_difference(const Model& expected, const Model& found) {
  std::vector<std::string> lines;
  for (const auto& [name, records] : expected.trees) {
    const auto other = found.trees.find(name);
    if (other == found.trees.end()) {
      lines.push_back("tree " + show(name) + " is missing");
    } else {
      list_differences(name, records, other->second, lines);
    }
  }
  for (const auto& [name, records] : found.trees) {
    if (!expected.trees.contains(name)) lines.push_back("tree " + show(name) + " should not exist");
  }
  if (expected.expiries != found.expiries) lines.emplace_back("the expiry times differ");
  std::string text = std::to_string(lines.size()) + " differences";
  lines.resize(std::min<std::size_t>(lines.size(), 5));
  for (const std::string& line : lines) text += "\n  " + line;
  return text;
}

void require_contents(const Snapshot& snapshot, const Model& expected) {
  const Model found = read_model(snapshot);
  if (found != expected) throw Violation(describe_difference(expected, found));
}

void require_value(std::string_view key, const std::optional<std::string>& found,
                   const Records& expected) {
  const std::optional<std::string> value = lookup(expected, key);
  if (found != value) throw Violation(describe_value(key, value, found));
}

}  // namespace deltaleaf::test

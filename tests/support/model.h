#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "deltaleaf/cursor.h"
#include "deltaleaf/snapshot.h"

namespace deltaleaf::test {

using Records = std::map<std::string, std::string, std::less<>>;

struct Change {
  enum class Kind : std::uint8_t { put, remove, remove_range, create_tree, drop_tree, merge };

  Kind kind = Kind::put;
  std::string tree{};
  /// For remove_range, the first key.
  std::string key{};
  /// For remove_range, the end.
  std::optional<std::string> value{};
  /// For a put, and for a record that a merge creates.
  std::optional<TimePoint> expires_at{};
  /// When a merge was made. It appends.
  TimePoint made_at{};
};

/// Changes that take effect together.
using Commit = std::vector<Change>;

/// What a store should hold. The default tree has the empty name.
struct Model {
  std::map<std::string, Records, std::less<>> trees{{"", {}}};

  /// By tree and key.
  std::map<std::pair<std::string, std::string>, TimePoint> expiries{};

  void apply(const Commit& commit);
  /// Drops what has expired by then.
  void expire(TimePoint now);
  friend bool operator==(const Model&, const Model&) = default;
};

[[nodiscard]] std::optional<std::string> lookup(const Records& records, std::string_view key);

/// Like Snapshot::open_tree, with the empty name for the default tree.
[[nodiscard]] Tree tree_named(const Snapshot& snapshot, std::string_view name);

/// Both require the keys to come in order.
[[nodiscard]] Records read_records(Cursor cursor);
[[nodiscard]] Model read_model(const Snapshot& snapshot);

/// The number of differences, and the first few.
[[nodiscard]] std::string describe_difference(const Model& expected, const Model& found);

void require_contents(const Snapshot& snapshot, const Model& expected);
void require_value(std::string_view key, const std::optional<std::string>& found,
                   const Records& expected);

}  // namespace deltaleaf::test

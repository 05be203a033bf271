#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/range_set.h"
#include "format/steps.h"

namespace deltaleaf::internal {

/// What a transaction has written, by whole key, and how to go back to its savepoints.
class OwnWrites {
 public:
  /// Steps have the times that were asked for.
  struct Write {
    Kind kind = Kind::put;
    std::string value;
  };
  using Map = std::map<std::string, Write, std::less<>>;

  static Record as_delta(const Map::value_type& write) {
    return {write.first, write.second.value, write.second.kind};
  }

  // If one of these throws, nothing has changed.
  void write(std::string key, const Step& step);
  void remove_range(std::string begin, std::string end);
  void set_savepoint() { savepoints_.push_back({undo_.size(), ranges_.size()}); }
  /// These two are false if there is none.
  bool rollback_to_savepoint();
  bool release_savepoint();

  [[nodiscard]] const Map& map() const { return map_; }
  /// All of map() came later. An operand in one of these lies on a remove there.
  [[nodiscard]] const RangeSet& removed() const { return removed_; }

  /// Moves all to the end of `changes`.
  void move_to(std::string& changes);

 private:
  /// A key had no write, or had `old`, or had its present one cut to `size`.
  struct Undo {
    std::string key;
    Map::node_type old;
    std::optional<std::size_t> size;
  };
  struct Savepoint {
    std::size_t undos;
    std::size_t ranges;
  };

  void reserve_undos(std::size_t more);

  Map map_;
  RangeSet removed_;
  std::vector<std::pair<std::string, std::string>> ranges_;
  std::vector<Undo> undo_;
  std::vector<Savepoint> savepoints_;
};

}  // namespace deltaleaf::internal

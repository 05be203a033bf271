#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tree/flush/leaf_merge.h"
#include "tree/flush/leaf_update.h"
#include "tree/live/tree_rules.h"

namespace deltaleaf::internal {

/// Decides once what becomes of a leaf's operands and expired records, since a rebase walks its
/// records several times. It says so in new deltas, each of which is closed and fits a page.
class Settler {
 public:
  /// What has expired by `horizon` goes. The keys that it is given lack `prefix`.
  Settler(const Storage& storage, const TreeRules& rules, Time horizon, std::string_view prefix,
          LeafUpdate& update)
      : storage_(storage),
        rules_(rules),
        horizon_(horizon),
        prefix_(prefix),
        update_(update),
        deltas_(storage.pool),
        made_(storage.pool) {}

  /// The result lasts as long as this does. The update gets the large values that it frees.
  Result<LeafMerge> settle(const LeafMerge& merge);

 private:
  Status settle_key(const Record* base, const char* delta);
  Status settle_steps(std::string_view key, std::string_view steps);
  Status add_value(std::string_view key, std::string_view value, Time until);
  void add(const Record& delta);

  const Storage& storage_;
  const TreeRules& rules_;
  const Time horizon_;
  const std::string_view prefix_;
  LeafUpdate& update_;
  PoolVector<const char*> deltas_;
  PoolVector<Buffer> made_;
  StepStack stack_;
  std::string key_;
};

/// Makes one step of those of several deltas, where their operator allows that and nothing is
/// large.
struct StepShortener {
  const Storage& storage;
  const TreeRules& rules;
  /// What the keys lack.
  std::string_view prefix;

  std::optional<std::string> operator()(std::string_view key, std::string_view steps) const;
};

}  // namespace deltaleaf::internal

#pragma once

#include <cstddef>
#include <deque>

#include "support/model.h"

namespace deltaleaf::test {

/// The commits that a crash may still undo, on top of the state that it may not. It decides
/// invariant I6.
class History {
 public:
  /// Forgets all commits: `durable` is on the device.
  void restart(Model durable);

  /// Call this before the store sees the commit, which is in doubt until one of the next two.
  void begin(Commit commit);
  void acknowledge();
  void withdraw();
  /// All acknowledged commits are durable now.
  void mark_durable();

  /// Requires a prefix of the commits, each whole, with all durable ones.
  void require_prefix(const Model& found) const { require_match(found, durable_count_); }
  /// Requires every acknowledged commit, for a store that has not crashed.
  void require_all(const Model& found) const { require_match(found, acknowledged_count()); }

 private:
  struct Entry {
    Commit commit;
    bool in_doubt = true;
  };

  [[nodiscard]] std::size_t acknowledged_count() const;
  [[nodiscard]] bool leads_to(const Model& found, Model state, std::size_t next,
                              std::size_t least) const;
  void require_match(const Model& found, std::size_t least) const;

  Model base_;
  std::deque<Entry> entries_;
  /// Durable entries wait here only behind one that is in doubt.
  std::size_t durable_count_ = 0;
};

}  // namespace deltaleaf::test

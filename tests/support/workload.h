#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include "deltaleaf/db.h"
#include "support/checked_cursor.h"
#include "support/data.h"
#include "support/history.h"
#include "support/model.h"
#include "support/random.h"

namespace deltaleaf::test {

/// How far a mixed workload may pass the budget for a moment. A large batch, a flush and the leaves
/// that cursors rest on cannot be evicted, and together they can outgrow the smallest budget.
inline constexpr std::size_t kWorkingMemory = std::size_t{256} << 10;
/// A commit holds the branches above each of its changes, and the longest key is 88 changes in as
/// many places.
inline constexpr std::size_t kLongestKeyMemory = 88 * (std::size_t{16} << 10);

struct WorkloadShape {
  KeyShape keys = KeyShape::awkward;
  std::uint64_t key_count = 1000;
  /// The most changes in one burst or bulk load.
  std::uint64_t burst = 200;
  /// How often a commit is synced.
  std::uint64_t sync_one_in = 4;
  /// Steps from one turn between filling and draining the store to the next.
  std::uint64_t tide = 400;
  /// With merges and expiry, for a store that has the test rules.
  bool uses_rules = true;
};

inline TreeOptions appending_tree() { return {MergeOperator::append()}; }

/// Calls put(), merge(), remove() or remove_range() of a batch or a transaction.
template <class Target>
auto add_change(Target& target, Tree tree, const Change& change) {
  const Expiry expiry{.expires_at = change.expires_at};
  if (change.kind == Change::Kind::remove_range)
    return target.remove_range(tree, {change.key, change.value});
  if (!change.value) return target.remove(tree, change.key);
  return change.kind == Change::Kind::merge ? target.merge(tree, change.key, *change.value, expiry)
                                            : target.put(tree, change.key, *change.value, expiry);
}

/// Runs every operation of the API at random on a store and on a model, and requires them to
/// agree. It throws Violation if they differ, and CallFailed if the store reports an error.
/// DELTALEAF_TEST_TRACE=1 prints each step.
class Workload {
 public:
  Workload(std::uint64_t seed, WorkloadShape shape);

  /// Goes on with this store, which must hold a prefix of the commits with all durable ones.
  void attach(Db& db, bool wal);
  /// Lets go of the store, and of its snapshots and cursors.
  void detach();
  /// Closes the store, which makes all commits durable.
  void close();

  void step();
  /// After a failed step on a store that can still be written: commits once more, and finds out
  /// whether the commit in doubt took effect, in its place in the order.
  void settle();

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] History& history() { return history_; }

  /// Called after each checkpoint that the workload asks for.
  std::function<void(const Db&, const Model&)> on_checkpoint;

 private:
  /// A snapshot or a cursor that stays open while the store changes.
  struct Reader {
    Model model;
    /// It ends after one use in this many.
    std::uint64_t uses = 4;
    std::optional<Snapshot> snapshot{};
    std::optional<CheckedCursor> cursor{};
  };

  // workload.cpp
  std::string any_tree();
  std::string any_key();
  std::string key_near(const Records& records);
  Change any_change(const std::string& tree);
  Change any_merge(const std::string& tree, std::string key);
  Change any_range(const std::string& tree);
  std::optional<TimePoint> any_expiry();
  WriteOptions any_durability();
  Tree handle(const std::string& tree) const;
  void commit(const Commit& changes, bool durable, const std::function<Status()>& call);
  void write_one(const Change& change, WriteOptions options);
  void write_batch(const Commit& changes, WriteOptions options);

  // workload_writes.cpp
  void change_one();
  void change_batch();
  void put_large_value();
  void change_many();
  void remove_neighbours();
  void work_off_a_queue();
  void remove_range();
  void merge_many();
  void write_a_large_batch();
  void create_tree();
  void drop_tree();
  void bulk_load();
  void transact();
  void lose_a_race();

  // workload_reads.cpp
  CursorOptions any_bounds(Tree tree, const Records& records);
  void wander(CheckedCursor& cursor, const Records& records);
  void read_some(const Snapshot& snapshot, const Model& model);
  void get();
  void multi_get();
  void walk();
  void open_reader();
  void hold_snapshots();
  void use_reader();

  // workload_upkeep.cpp
  void pass_time();
  void sync();
  void checkpoint();
  void compact();
  void shrink();
  void backup();
  void verify();
  void check_stats();

  Random random_;
  WorkloadShape shape_;
  std::uint64_t steps_ = 0;
  bool wal_ = true;
  Db* db_ = nullptr;
  Model model_;
  History history_;
  std::map<std::string, Tree> handles_;
  std::list<Reader> readers_;
};

}  // namespace deltaleaf::test

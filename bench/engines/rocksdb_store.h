#pragma once

#include <rocksdb/db.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include "engines/engine.h"

namespace deltaleaf::bench {

inline void require(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error("RocksDB: " + status.ToString());
}

/// An open database with what the job needs of it: a column family for each tree, the merge
/// operator for counters, and a time to live.
class RocksStore {
 public:
  RocksStore(rocksdb::Options options, const EngineConfig& config);
  RocksStore(const RocksStore&) = delete;
  RocksStore& operator=(const RocksStore&) = delete;
  ~RocksStore();

  rocksdb::DB& db() { return *db_; }
  [[nodiscard]] const std::vector<rocksdb::ColumnFamilyHandle*>& families() const {
    return families_;
  }
  [[nodiscard]] rocksdb::ColumnFamilyHandle* family(TreeId tree) const {
    return families_.at(static_cast<std::size_t>(std::ranges::find(trees_, tree) - trees_.begin()));
  }

  [[nodiscard]] bool has_ttl() const { return clock_ != nullptr; }
  /// Moves on the clock by which records expire.
  void pass_period();

  void close();

 private:
  class PeriodClock;

  void drop_handles();

  std::unique_ptr<PeriodClock> clock_;
  std::unique_ptr<rocksdb::DB> db_;
  /// These two are in the same order.
  std::vector<TreeId> trees_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
};

}  // namespace deltaleaf::bench

#include "engines/rocksdb_store.h"

#include <rocksdb/convenience.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/utilities/db_ttl.h>
#include <rocksdb/version.h>

#include <atomic>
#include <ctime>

namespace deltaleaf::bench {

// Its calendar moves a second for each period of the workload. By the real one, a faster engine
// would keep a longer log.
class RocksStore::PeriodClock final : public rocksdb::EnvWrapper {
 public:
  explicit PeriodClock(rocksdb::Env* base) : EnvWrapper(base) {
    file_system_ = base->GetFileSystem();
  }

  rocksdb::Status GetCurrentTime(std::int64_t* seconds) override {
    *seconds = now_;
    return rocksdb::Status::OK();
  }
  void tick() { ++now_; }

 private:
  std::atomic<std::int64_t> now_ = std::time(nullptr);
};

RocksStore::RocksStore(rocksdb::Options options, const EngineConfig& config)
    : trees_(config.trees) {
  options.create_missing_column_families = true;
  if (config.counter_tree) {
    require(rocksdb::MergeOperator::CreateFromString({}, "uint64add", &options.merge_operator));
  }
  std::vector<rocksdb::ColumnFamilyDescriptor> trees = {
      {rocksdb::kDefaultColumnFamilyName, options}};
  for (const TreeId tree : std::span(trees_).subspan(1))
    trees.emplace_back(tree_name(tree), options);
  const std::string path = config.place.string();

  if (config.ttl_periods) {
    clock_ = std::make_unique<PeriodClock>(options.env);
    options.env = clock_.get();
    // Only a compaction drops expired records, and a log's files never overlap to cause one.
    trees.back().options.periodic_compaction_seconds = *config.ttl_periods + 1;
    rocksdb::DBWithTTL* opened = nullptr;
    require(rocksdb::DBWithTTL::Open(options, path, trees, &families_, &opened,
                                     {0, static_cast<std::int32_t>(*config.ttl_periods)}));
    db_.reset(opened);
    return;
  }
#if ROCKSDB_MAJOR >= 10
  require(rocksdb::DB::Open(options, path, trees, &families_, &db_));
#else
  rocksdb::DB* opened = nullptr;
  require(rocksdb::DB::Open(options, path, trees, &families_, &opened));
  db_.reset(opened);
#endif
}

RocksStore::~RocksStore() { drop_handles(); }

void RocksStore::pass_period() { clock_->tick(); }

void RocksStore::drop_handles() {
  for (rocksdb::ColumnFamilyHandle* handle : families_) {
    db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  }
  families_.clear();
}

void RocksStore::close() {
  drop_handles();
  require(db_->Close());
}

}  // namespace deltaleaf::bench

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/listener.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "engines/registry.h"
#include "engines/rocksdb_description.h"
#include "engines/rocksdb_hook.h"
#include "engines/rocksdb_options.h"
#include "engines/rocksdb_store.h"

namespace deltaleaf::bench {
namespace {

// RocksDB's text log would bypass the meter, and is no part of storing the data.
struct SilentLogger final : rocksdb::Logger {
  SilentLogger() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

struct FlushCounter final : rocksdb::EventListener {
  void OnFlushCompleted(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& /*info*/) override {
    ++flushes;
  }
  std::atomic<std::uint64_t> flushes = 0;
};

class RocksSession final : public Session {
 public:
  RocksSession(RocksStore& store, TreeId tree, const rocksdb::WriteOptions& commit)
      : store_(store), db_(store.db()), family_(store.family(tree)), commit_(commit) {
    // The user's options may have a prefix extractor, which would otherwise cut scans short.
    read_.total_order_seek = true;
  }

  bool get(std::string_view key, Tally& tally) override {
    const rocksdb::Status status = db_.Get(read_, family_, key, &value_);
    if (status.IsNotFound()) return false;
    require(status);
    tally.add(key, value_.ToStringView());
    value_.Reset();
    return true;
  }

  std::size_t get_many(std::span<const std::string> keys, Tally& tally) override {
    const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
    std::vector<rocksdb::PinnableSlice> values(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    db_.MultiGet(read_, family_, keys.size(), slices.data(), values.data(), statuses.data());
    const std::uint64_t before = tally.records;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      require(statuses[i]);
      tally.add(keys[i], values[i].ToStringView());
    }
    return tally.records - before;
  }

  void scan(std::string_view from, std::uint64_t limit, Tally& tally) override {
    const std::unique_ptr<rocksdb::Iterator> cursor(db_.NewIterator(read_, family_));
    for (cursor->Seek(from); cursor->Valid(); cursor->Next()) {
      tally.add(cursor->key().ToStringView(), cursor->value().ToStringView());
      if (--limit == 0) break;
    }
    require(cursor->status());
  }

  // RocksDB's advice for queues: without the bound, the seek would step over every tombstone.
  void first(std::string_view floor, Tally& tally) override {
    const rocksdb::Slice bound(floor);
    rocksdb::ReadOptions bounded = read_;
    bounded.iterate_lower_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> cursor(db_.NewIterator(bounded, family_));
    cursor->SeekToFirst();
    if (cursor->Valid()) tally.add(cursor->key().ToStringView(), cursor->value().ToStringView());
    require(cursor->status());
  }

  void put(std::string_view key, std::string_view value) override {
    require(db_.Put(commit_, family_, key, value));
  }

  void remove(std::string_view key) override { require(db_.Delete(commit_, family_, key)); }

  void write(std::span<const Change> changes) override {
    batch_.Clear();
    for (const Change& change : changes) {
      rocksdb::ColumnFamilyHandle* const family = store_.family(change.tree);
      switch (change.kind) {
        case Change::Kind::put: require(batch_.Put(family, change.key, change.value)); break;
        case Change::Kind::remove: require(batch_.Delete(family, change.key)); break;
        case Change::Kind::add: require(batch_.Merge(family, change.key, change.value)); break;
      }
    }
    require(db_.Write(commit_, &batch_));
  }

  void add(std::string_view key, std::uint64_t amount) override {
    require(db_.Merge(commit_, family_, key, encode_counter(amount)));
  }

  void expire(std::string_view /*begin*/, std::string_view end) override {
    if (store_.has_ttl()) {
      store_.pass_period();
      return;
    }
    // A range tombstone alone may never sink to the files that it covers, and they would pile up.
    const rocksdb::Slice limit(end);
    require(rocksdb::DeleteFilesInRange(&db_, family_, nullptr, &limit, false));
    // From the very start, since the files just dropped may have held earlier tombstones.
    require(db_.DeleteRange(commit_, family_, {}, limit));
  }

 private:
  RocksStore& store_;
  rocksdb::DB& db_;
  rocksdb::ColumnFamilyHandle* family_;
  const rocksdb::WriteOptions& commit_;
  rocksdb::ReadOptions read_;
  rocksdb::PinnableSlice value_;
  rocksdb::WriteBatch batch_;
};

class RocksEngine final : public Engine {
 public:
  RocksEngine(const EngineConfig& config, Meter& meter)
      : compact_at_close_(config.load_memory && config.compact_after_load),
        env_(rocksdb::NewCompositeEnv(make_rocksdb_file_system(meter))),
        options_(rocksdb_options(config, meter.emulated())) {
    options_.env = env_.get();
    options_.info_log = std::make_shared<SilentLogger>();
    options_.listeners.push_back(counter_);
    commit_.disableWAL = config.wal == Wal::off;
    store_ = std::make_unique<RocksStore>(options_, config);
    db_ = &store_->db();
  }

  std::unique_ptr<Session> session_on(TreeId tree) override {
    return std::make_unique<RocksSession>(*store_, tree, commit_);
  }
  void sync_commits(bool on) override { commit_.sync = on; }
  void sync_wal() override { require(db_->FlushWAL(true)); }
  void checkpoint() override { require(db_->Flush({}, store_->families())); }
  void settle() override {
    checkpoint();
    wait_for_compactions();
  }
  [[nodiscard]] std::uint64_t checkpoints() const override { return counter_->flushes; }

  void shrink() override {
    rocksdb::CompactRangeOptions all;
    // Otherwise a file could move down whole, such as one of the load's size.
    all.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    for (rocksdb::ColumnFamilyHandle* family : store_->families()) {
      require(db_->CompactRange(all, family, nullptr, nullptr));
    }
  }

  void close() override {
    if (compact_at_close_) shrink();
    store_->close();
  }

  [[nodiscard]] std::string version() const override { return rocksdb::GetRocksVersionAsString(); }
  [[nodiscard]] Facts options() const override { return describe_rocksdb_options(options_); }

  void begin_stats() override { first_flush_ = counter_->flushes; }

  void sample_stats() override {
    ++samples_;
    level0_files_ += files_at(0);
    std::uint64_t levels = 0;
    for (int level = 0; level < options_.num_levels; ++level) levels += files_at(level) > 0 ? 1 : 0;
    levels_ = std::max(levels_, levels);
  }

  [[nodiscard]] Facts stats() const override {
    return {{"levels", levels_},
            {"mean_l0_files", real(level0_files_) / real(samples_)},
            {"flushes", counter_->flushes - first_flush_}};
  }

 private:
  [[nodiscard]] std::uint64_t property(const std::string& name) const {
    std::string text;
    if (!db_->GetProperty("rocksdb." + name, &text)) {
      throw std::runtime_error("RocksDB has no property " + name);
    }
    return std::stoull(text);
  }

#if ROCKSDB_MAJOR < 9
  [[nodiscard]] std::uint64_t in_all_trees(const std::string& name) const {
    std::uint64_t sum = 0;
    if (!db_->GetAggregatedIntProperty("rocksdb." + name, &sum)) {
      throw std::runtime_error("RocksDB has no property " + name);
    }
    return sum;
  }
#endif

  [[nodiscard]] std::uint64_t files_at(int level) const {
    return property("num-files-at-level" + std::to_string(level));
  }

  void wait_for_compactions() {
#if ROCKSDB_MAJOR >= 9
    require(db_->WaitForCompact({}));
#else
    // Universal compaction may call a job pending that it will never start, so that only counts
    // for a while.
    std::uint64_t shape = 0;
    Clock::time_point still_since = Clock::now();
    while (seconds_since(still_since) < (in_all_trees("compaction-pending") > 0 ? 0.5 : 0.01)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      const std::uint64_t before =
          std::exchange(shape, in_all_trees("current-super-version-number"));
      const bool busy = property("num-running-compactions") + property("num-running-flushes") > 0;
      if (busy || shape != before) still_since = Clock::now();
    }
#endif
  }

  bool compact_at_close_;
  std::unique_ptr<rocksdb::Env> env_;
  rocksdb::Options options_;
  std::shared_ptr<FlushCounter> counter_ = std::make_shared<FlushCounter>();
  std::unique_ptr<RocksStore> store_;
  rocksdb::DB* db_ = nullptr;
  rocksdb::WriteOptions commit_;
  std::uint64_t first_flush_ = 0;
  std::uint64_t samples_ = 0;
  std::uint64_t level0_files_ = 0;
  std::uint64_t levels_ = 0;
};

}  // namespace

std::unique_ptr<Engine> open_rocksdb(const EngineConfig& config, Meter& meter) {
  return std::make_unique<RocksEngine>(config, meter);
}

}  // namespace deltaleaf::bench

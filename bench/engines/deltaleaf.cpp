#include <atomic>
#include <map>

#include "deltaleaf/db.h"
#include "engines/deltaleaf_hook.h"
#include "engines/layouts.h"
#include "engines/registry.h"
#include "util/check.h"
#include "util/text.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

void set_option(Options& options, const std::string& name, const std::string& value) {
  const std::vector<std::string> names = {"flush-threads", "delta-buffer", "io-uring", "wal-size",
                                          "reserve-size"};
  const std::string& chosen = names[choose(name, names)];
  if (chosen == "flush-threads") {
    options.flush_threads = static_cast<unsigned>(parse_count(value, 0, 64));
  }
  if (chosen == "delta-buffer") options.delta_buffer = parse_switch(value);
  if (chosen == "io-uring") options.io_uring = parse_switch(value);
  if (chosen == "wal-size") options.wal_size = parse_bytes(value, 0, kTiB);
  if (chosen == "reserve-size") options.reserve_size = parse_bytes(value, 0, kTiB);
}

Options options_for(const EngineConfig& config) {
  Options options;
  options.memory_budget = config.load_memory.value_or(config.memory);
  options.compression = layout_of(config.name);
  options.wal = config.wal != Wal::off;
  options.direct_io = config.direct_io;
  options.erase_device = config.erase_device;
  if (config.counter_tree == TreeId::records) {
    options.merge_operator = MergeOperator::add();
  } else if (config.counter_tree) {
    options.trees[tree_name(*config.counter_tree)].merge_operator = MergeOperator::add();
  }
  if (config.name == "deltaleaf-nobuffer" || config.name == "deltaleaf-plain") {
    options.page_size = 8 * kKiB;
    options.log_blocks = 1;
    options.delta_buffer = false;
  }
  options.page_size = config.page_size.value_or(options.page_size);
  options.log_blocks = config.log_blocks.value_or(options.log_blocks);
  if (config.name == "deltaleaf-nolog" || config.name == "deltaleaf-plain") options.log_blocks = 0;
  for (const auto& [name, value] : config.own_options) set_option(options, name, value);
  return options;
}

// It moves a second for each period of the workload. By the real one, a faster engine would keep a
// longer log.
using Periods = std::atomic<std::int64_t>;

Options with_ttl(Options options, const EngineConfig& config, const Periods& periods) {
  if (!config.ttl_periods) return options;
  options.trees[tree_name(TreeId::log)].ttl = std::chrono::seconds(*config.ttl_periods + 1);
  options.clock = [&periods] {
    return std::chrono::system_clock::time_point(std::chrono::seconds(1 + periods));
  };
  return options;
}

Db open_db(const EngineConfig& config, const Options& options, Meter& meter) {
  const std::filesystem::path path =
      std::filesystem::is_directory(config.place) ? config.place / "store.dl" : config.place;
  const FileOptions file{.direct_io = options.direct_io, .io_uring = options.io_uring};
  return checked(Db::open(open_metered_device(path, file, meter, config.store), options));
}

using Trees = std::map<TreeId, Tree>;

Trees open_trees(Db& db, const EngineConfig& config) {
  Trees trees;
  for (const TreeId id : config.trees) {
    trees[id] = id == TreeId::records ? Tree{} : checked(db.create_tree(tree_name(id)));
  }
  return trees;
}

class DeltaleafSession final : public Session {
 public:
  DeltaleafSession(Db& db, const Trees& trees, TreeId tree, const WriteOptions& commit,
                   Periods* periods)
      : db_(db), trees_(trees), tree_(trees.at(tree)), commit_(commit), periods_(periods) {}

  bool get(std::string_view key, Tally& tally) override {
    const Result<bool> found = db_.get_into(tree_, key, value_);
    check(found.status());
    if (*found) tally.add(key, value_);
    return *found;
  }

  std::size_t get_many(std::span<const std::string> keys, Tally& tally) override {
    const std::vector<std::string_view> views(keys.begin(), keys.end());
    const auto values = checked(db_.multi_get(tree_, views));
    const std::uint64_t before = tally.records;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (values[i]) tally.add(keys[i], *values[i]);
    }
    return tally.records - before;
  }

  void scan(std::string_view from, std::uint64_t limit, Tally& tally) override {
    Cursor cursor = db_.cursor({.tree = tree_});
    for (cursor.seek(from); cursor.valid(); cursor.next()) {
      tally.add(cursor.key(), cursor.value());
      if (--limit == 0) break;
    }
    check(cursor.status());
  }

  void first(std::string_view /*floor*/, Tally& tally) override {
    Cursor cursor = db_.cursor({.tree = tree_});
    cursor.first();
    if (cursor.valid()) tally.add(cursor.key(), cursor.value());
    check(cursor.status());
  }

  void put(std::string_view key, std::string_view value) override {
    check(db_.put(tree_, key, value, commit_));
  }

  void remove(std::string_view key) override { check(db_.remove(tree_, key, commit_)); }

  void write(std::span<const Change> changes) override {
    batch_.clear();
    for (const Change& change : changes) {
      const Tree tree = trees_.at(change.tree);
      switch (change.kind) {
        case Change::Kind::put: batch_.put(tree, change.key, change.value); break;
        case Change::Kind::remove: batch_.remove(tree, change.key); break;
        case Change::Kind::add: batch_.merge(tree, change.key, change.value); break;
      }
    }
    check(db_.write(batch_, commit_));
  }

  void add(std::string_view key, std::uint64_t amount) override {
    check(db_.merge(tree_, key, encode_counter(amount), commit_));
  }

  void expire(std::string_view begin, std::string_view end) override {
    if (periods_ != nullptr) {
      ++*periods_;
      return;
    }
    batch_.clear();
    batch_.remove_range(tree_, {std::string(begin), std::string(end)});
    check(db_.write(batch_, commit_));
  }

 private:
  Db& db_;
  const Trees& trees_;
  Tree tree_;
  const WriteOptions& commit_;
  Periods* periods_;
  std::string value_;
  WriteBatch batch_;
};

class DeltaleafEngine final : public Engine {
 public:
  DeltaleafEngine(const EngineConfig& config, Meter& meter)
      : options_(with_ttl(options_for(config), config, periods_)),
        compact_at_close_(config.load_memory && config.compact_after_load && config.reads),
        db_(open_db(config, options_, meter)),
        trees_(open_trees(db_, config)) {}

  std::unique_ptr<Session> session_on(TreeId id) override {
    return std::make_unique<DeltaleafSession>(db_, trees_, id, commit_,
                                              *options_.clock ? &periods_ : nullptr);
  }
  void sync_commits(bool on) override { commit_.sync = on; }
  void sync_wal() override {
    // With threads of its own, the store keeps Options::sync_interval by itself.
    if (options_.flush_threads == 0) check(db_.sync());
  }
  void checkpoint() override { check(db_.checkpoint()); }
  void shrink() override {
    check(db_.compact());
    check(db_.shrink());
  }
  [[nodiscard]] std::uint64_t checkpoints() const override { return db_.stats().checkpoints; }
  void close() override {
    if (compact_at_close_) check(db_.compact());
    check(db_.close());
  }
  [[nodiscard]] std::string version() const override { return std::string(deltaleaf::version()); }

  [[nodiscard]] Facts options() const override {
    const Stats now = db_.stats();
    Facts facts = {{"memory_budget", std::uint64_t{options_.memory_budget}},
                   {"wal", options_.wal},
                   {"page_size", std::uint64_t{now.page_size}},
                   {"log_blocks", std::uint64_t{now.log_blocks}},
                   {"delta_buffer", options_.delta_buffer},
                   {"flush_threads", std::uint64_t{options_.flush_threads}},
                   {"io_path", now.io_path}};
    if (now.compression != Compression::none) {
      facts.emplace_back("compression", std::string(to_string(now.compression)));
    }
    if (!now.file_system_note.empty()) facts.emplace_back("file_system_note", now.file_system_note);
    const auto if_changed = [&](const char* name, auto Options::* member) {
      if (options_.*member != Options{}.*member) facts.emplace_back(name, options_.*member);
    };
    if_changed("wal_size", &Options::wal_size);
    if_changed("reserve_size", &Options::reserve_size);
    if_changed("io_uring", &Options::io_uring);
    if_changed("direct_io", &Options::direct_io);
    return facts;
  }

  void begin_stats() override { start_ = db_.stats(); }

  [[nodiscard]] Facts stats() const override {
    const Stats now = db_.stats();
    return {{"log_bytes", now.written.log - start_.written.log},
            {"page_bytes", now.written.page - start_.written.page},
            {"large_value_bytes", now.written.large_value - start_.written.large_value},
            {"wal_bytes", now.written.wal - start_.written.wal},
            {"metadata_bytes", now.written.metadata - start_.written.metadata},
            {"log_appends", now.log_appends - start_.log_appends},
            {"twig_log_appends", now.twig_log_appends - start_.twig_log_appends},
            {"twig_log_drains", now.twig_log_drains - start_.twig_log_drains},
            {"rebases", now.rebases - start_.rebases},
            {"cuts", now.cuts - start_.cuts},
            {"write_stalls", now.write_stalls - start_.write_stalls},
            {"cache_hits", now.cache_hits - start_.cache_hits},
            {"cache_misses", now.cache_misses - start_.cache_misses},
            {"leaves", now.leaves},
            {"memory_peak", now.memory.peak}};
  }

 private:
  Periods periods_{0};
  Options options_;
  bool compact_at_close_;
  Db db_;
  Trees trees_;
  WriteOptions commit_{.sync = false};
  Stats start_;
};

}  // namespace

std::unique_ptr<Engine> open_deltaleaf(const EngineConfig& config, Meter& meter) {
  return std::make_unique<DeltaleafEngine>(config, meter);
}

void check_deltaleaf_option(const std::string& name, const std::string& value) {
  Options options;
  set_option(options, name, value);
}

}  // namespace deltaleaf::bench

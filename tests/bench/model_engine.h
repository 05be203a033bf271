#pragma once

#include <array>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "bench/scratch.h"
#include "run/stages.h"

namespace deltaleaf::bench {

// A store in memory that notes what it is asked, and can be made to misbehave.
struct Model {
  using Tree = std::map<std::string, std::string, std::less<>>;

  std::mutex mutex;
  Tree records;
  Tree log;
  Tree postings;
  Tree counters;
  /// The synced puts, which are those of the window under `wal = sync`.
  std::vector<std::string> synced_puts;
  bool sync = false;
  bool loses_puts = false;
  bool loses_removes = false;
  std::optional<TreeId> loses_a_batched_change_in;
  /// Counts down to an addition that is lost.
  std::uint64_t additions_until_loss = UINT64_MAX;
  std::uint64_t firsts = 0;
  std::uint64_t expiries = 0;
  std::chrono::milliseconds first_put_takes{0};
  std::atomic<std::uint64_t> checkpoints = 0;
  std::atomic<std::uint64_t> wal_syncs = 0;

  Tree& tree(TreeId id) {
    return *std::array{&records, &log, &postings, &counters}.at(static_cast<std::size_t>(id));
  }
};

class ModelEngine final : public Engine, public Session {
 public:
  explicit ModelEngine(Model& model, TreeId tree = TreeId::records)
      : model_(model), tree_(model.tree(tree)) {}

  bool get(std::string_view key, Tally& tally) override {
    const std::scoped_lock lock(model_.mutex);
    const auto found = tree_.find(key);
    if (found != tree_.end()) tally.add(key, found->second);
    return found != tree_.end();
  }
  void scan(std::string_view from, std::uint64_t limit, Tally& tally) override {
    const std::scoped_lock lock(model_.mutex);
    auto at = tree_.lower_bound(from);
    for (; at != tree_.end() && limit-- > 0; ++at) tally.add(at->first, at->second);
  }
  void first(std::string_view /*floor*/, Tally& tally) override {
    ++model_.firsts;
    scan({}, 1, tally);
  }
  void add(std::string_view key, std::uint64_t amount) override {
    const std::scoped_lock lock(model_.mutex);
    std::string& value = tree_.at(std::string(key));
    if (--model_.additions_until_loss != 0) value = encode_counter(decode_counter(value) + amount);
  }
  void expire(std::string_view begin, std::string_view end) override {
    const std::scoped_lock lock(model_.mutex);
    ++model_.expiries;
    if (!model_.loses_removes) tree_.erase(tree_.lower_bound(begin), tree_.lower_bound(end));
  }
  void put(std::string_view key, std::string_view value) override {
    const std::scoped_lock lock(model_.mutex);
    std::this_thread::sleep_for(std::exchange(model_.first_put_takes, {}));
    if (model_.sync) model_.synced_puts.push_back(std::string(key).append(value));
    if (!model_.loses_puts) tree_[std::string(key)] = value;
  }
  void remove(std::string_view key) override {
    const std::scoped_lock lock(model_.mutex);
    if (!model_.loses_removes) tree_.erase(std::string(key));
  }
  void write(std::span<const Change> changes) override {
    const std::scoped_lock lock(model_.mutex);
    for (const Change& change : changes) {
      if (model_.loses_a_batched_change_in == change.tree) {
        model_.loses_a_batched_change_in.reset();
        continue;
      }
      Model::Tree& tree = model_.tree(change.tree);
      const auto [record, is_new] = tree.emplace(change.key, change.value);
      std::string& value = record->second;
      if (change.kind == Change::Kind::remove) {
        tree.erase(record);
      } else if (change.kind == Change::Kind::add && !is_new) {
        value = encode_counter(decode_counter(value) + decode_counter(change.value));
      } else {
        value = change.value;
      }
    }
  }

  std::unique_ptr<Session> session_on(TreeId tree) override {
    return std::make_unique<ModelEngine>(model_, tree);
  }
  void sync_commits(bool on) override { model_.sync = on; }
  void sync_wal() override { ++model_.wal_syncs; }
  void checkpoint() override { ++model_.checkpoints; }
  [[nodiscard]] std::uint64_t checkpoints() const override { return model_.checkpoints; }
  void close() override {}
  [[nodiscard]] std::string version() const override { return "1"; }
  [[nodiscard]] Facts options() const override { return {}; }

 private:
  Model& model_;
  Model::Tree& tree_;
};

inline Measurement run_on(Model& model, const std::string& settings) {
  const Scratch scratch;
  Job job = job_of((settings.starts_with("trace") ? "" : "records=5000\n") + settings);
  job.engine.place = scratch.path();
  const OpenEngine open = [&model](const EngineConfig&, Meter&) {
    return std::make_unique<ModelEngine>(model);
  };
  if (!job.access.fill) load(job, open, "");
  return measure(job, open, *open_drive({}), "");
}

}  // namespace deltaleaf::bench

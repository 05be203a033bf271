// What snapshots and cursors that stay open cost a writer. Each repetition runs the same puts with
// and without them, on a file in the current folder, and reports the ratios.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/types.h"
#include "deltaleaf/db.h"

namespace deltaleaf {
namespace {

constexpr std::uint64_t kKeys = 500'000;
constexpr std::uint64_t kPuts = 1'000'000;
constexpr std::size_t kValueSize = 120;
constexpr const char* kStore = "deltaleaf-microbench.dl";

void check(const Status& status) {
  if (!status) throw std::runtime_error(status.error().message());
}

std::string key_of(std::uint64_t number) {
  return std::string(internal::bytes_of(__builtin_bswap64(number)));
}

/// A loaded store, and what the puts to it have cost.
class Trial {
 public:
  explicit Trial(std::size_t budget) : db_(open(budget)) {
    Result<BulkLoader> loader = db_.begin_bulk_load();
    check(loader.status());
    for (std::uint64_t i = 0; i < kKeys; ++i) check(loader->put(key_of(i), value_));
    check(loader->commit());
    loaded_bytes_ = host_bytes();
  }

  Db& db() { return db_; }

  void put(std::uint64_t number) {
    const auto start = std::chrono::steady_clock::now();
    check(db_.put(key_of(number), value_, {.sync = false}));
    worst_put_ = std::max<Milliseconds>(worst_put_, std::chrono::steady_clock::now() - start);
  }
  void put_at_random() { put(internal::scatter(++puts_) % kKeys); }

  [[nodiscard]] double worst_put_ms() const { return worst_put_.count(); }
  [[nodiscard]] double bytes_written() const { return host_bytes() - loaded_bytes_; }

 private:
  using Milliseconds = std::chrono::duration<double, std::milli>;

  // The file has no name once it is open, so nothing stays behind.
  static Db open(std::size_t budget) {
    Result<Db> db = Db::open(kStore, {.memory_budget = budget});
    check(db.status());
    std::filesystem::remove(kStore);
    return std::move(db).value();
  }

  [[nodiscard]] double host_bytes() const {
    const Stats::Written written = db_.stats().written;
    return static_cast<double>(written.log + written.page + written.wal + written.metadata);
  }

  Db db_;
  const std::string value_ = std::string(kValueSize, 'v');
  std::uint64_t puts_ = 0;
  double loaded_bytes_ = 0;
  Milliseconds worst_put_{};
};

/// `work(trial, hold)` makes the puts, and holds readers beside them or not.
template <class Work>
void compare(benchmark::State& state, std::size_t budget, Work work) {
  const auto measure = [&](bool hold) {
    Trial trial(budget);
    work(trial, hold);
    return std::pair(trial.worst_put_ms(), trial.bytes_written());
  };
  while (state.KeepRunning()) {
    const auto [worst_alone, bytes_alone] = measure(false);
    const auto [worst_beside, bytes_beside] = measure(true);
    state.counters["worst_put_ms"] = worst_beside;
    state.counters["worst_put_ratio"] = worst_beside / worst_alone;
    state.counters["host_bytes_ratio"] = bytes_beside / bytes_alone;
  }
}

// The argument is how many snapshots are taken, evenly over the puts, and held to the end.
void held_snapshots(benchmark::State& state) {
  const auto count = static_cast<std::uint64_t>(state.range(0));
  compare(state, std::size_t{8} << 20, [&](Trial& trial, bool hold) {
    std::vector<Snapshot> held;
    for (std::uint64_t i = 0; i < kPuts; ++i) {
      if (hold && i % (kPuts / count) == 0) held.push_back(trial.db().snapshot());
      trial.put_at_random();
    }
  });
}

// The buffer holds many pending deltas when the burst begins.
void held_cursor(benchmark::State& state) {
  compare(state, std::size_t{1} << 30, [](Trial& trial, bool hold) {
    for (std::uint64_t i = 0; i < kPuts / 2; ++i) trial.put_at_random();
    std::optional<Cursor> cursor;
    if (hold) cursor.emplace(trial.db().cursor()).first();
    for (std::uint64_t i = 0; i < kPuts / 2; ++i) trial.put(kKeys + i);
  });
}

void five_times(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->Repetitions(5)->ReportAggregatesOnly()->Unit(benchmark::kSecond);
}

BENCHMARK(held_snapshots)->Arg(300)->Arg(10'000)->Apply(five_times);
BENCHMARK(held_cursor)->Apply(five_times);

}  // namespace
}  // namespace deltaleaf

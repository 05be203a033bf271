// What stores cost that share a Runtime, or a file with a reader. Each line gives its ratios from
// one run. The files lie in $TMPDIR.

#include <benchmark/benchmark.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <thread>

#include "deltaleaf/db.h"
#include "deltaleaf/emulator.h"

namespace deltaleaf {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kRecordSize = 128;

void must(const Status& status) {
  if (!status) throw std::runtime_error(status.error().message());
}

template <class T>
T must(Result<T> result) {
  must(result.status());
  return std::move(result).value();
}

class Folder {
 public:
  Folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "deltaleaf-sharing-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
    path_ = pattern;
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::filesystem::path store(std::size_t index) const {
    return path_ / std::to_string(index);
  }

 private:
  std::filesystem::path path_;
};

/// Records of 128 B whose values are half zeros, spread evenly over some stores.
class Traffic {
 public:
  Traffic(std::span<Db> stores, std::size_t data)
      : stores_(stores), keys_(data / kRecordSize / stores.size()) {}

  static std::string key_of(std::uint64_t number) {
    const std::uint64_t big_endian = __builtin_bswap64(number);
    return {reinterpret_cast<const char*>(&big_endian), sizeof big_endian};
  }

  void load() {
    for (Db& store : stores_) {
      BulkLoader loader = must(store.begin_bulk_load());
      for (std::uint64_t key = 0; key < keys_; ++key) must(loader.put(key_of(key), next_value()));
      must(loader.commit());
    }
  }

  /// Gives the writes per second.
  double overwrite(std::size_t bytes) {
    const std::size_t writes = bytes / kRecordSize;
    const Stopwatch::time_point start = Stopwatch::now();
    for (std::size_t i = 0; i < writes; ++i) {
      Db& store = stores_[random_() % stores_.size()];
      must(store.put(key_of(random_() % keys_), next_value(), {.sync = false}));
    }
    return static_cast<double>(writes) /
           std::chrono::duration<double>(Stopwatch::now() - start).count();
  }

 private:
  std::string_view next_value() {
    for (std::size_t i = 0; i < value_.size() / 2; ++i)
      value_[i] = static_cast<std::uint32_t>(random_());
    return {reinterpret_cast<const char*>(value_.data()), sizeof value_};
  }

  std::span<Db> stores_;
  std::uint64_t keys_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): runs should repeat.
  std::array<std::uint32_t, 30> value_{};
};

double own_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size()));
  }
  return 0;
}

// The kernel's own workers for io_uring count as threads too.
void thousand_stores(benchmark::State& state) {
  constexpr std::size_t kStores = 1000;
  constexpr std::size_t kBudget = 64 * kMiB;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  while (state.KeepRunning()) {
    const Folder folder;
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";  // It resets the peak.
    const double before = own_status("VmRSS:");
    const Options options{.runtime = must(Runtime::create({.memory_budget = kBudget}))};
    std::vector<Db> stores;
    stores.reserve(kStores);
    for (std::size_t i = 0; i < kStores; ++i)
      stores.push_back(must(Db::open(folder.store(i), options)));
    Traffic traffic(stores, 4 * kBudget);
    double threads = 0;
    for (std::size_t done = 0; done < 4 * kBudget; done += kMiB / 4) {
      traffic.overwrite(kMiB / 4);
      threads = std::max(threads, own_status("Threads:"));
    }
    state.counters["threads"] = threads;
    state.counters["rss_mib"] = (own_status("VmHWM:") - before) / 1024;
    state.counters["allowed_mib"] = static_cast<double>(kBudget + kStores * 32 * 1024) / kMiB;
  }
}
BENCHMARK(thousand_stores)->Iterations(1)->Unit(benchmark::kSecond);

// The arguments are the data and the budget, in MiB.
struct Sizes {
  explicit Sizes(const benchmark::State& state)
      : data(static_cast<std::size_t>(state.range(0)) * kMiB),
        budget(static_cast<std::size_t>(state.range(1)) * kMiB) {}

  [[nodiscard]] Options options_for(std::size_t stores) const {
    if (stores == 1) return {.memory_budget = budget};
    return {.runtime = must(Runtime::create({.memory_budget = budget}))};
  }

  std::size_t data;
  std::size_t budget;
};

void hundred_against_one(benchmark::State& state, double (*measure)(const Sizes&, std::size_t)) {
  while (state.KeepRunning()) {
    const double one = state.counters["one"] = measure(Sizes(state), 1);
    const double hundred = state.counters["hundred"] = measure(Sizes(state), 100);
    state.counters["ratio"] = hundred / one;
  }
}

double physical_wa(const Sizes& sizes, std::size_t count) {
  const Options options = sizes.options_for(count);
  std::vector<std::shared_ptr<EmulatedDrive>> drives;
  std::vector<Db> stores;
  stores.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    stores.push_back(must(Db::open(drives.emplace_back(must(EmulatedDrive::create({}))), options)));
  }
  const auto written = [&] {
    double bytes = 0;
    for (const auto& drive : drives)
      bytes += static_cast<double>(drive->counters().physical_bytes_written);
    return bytes;
  };
  Traffic traffic(stores, sizes.data);
  traffic.load();
  traffic.overwrite(sizes.data);
  const double before = written();
  traffic.overwrite(sizes.data);
  return (written() - before) / static_cast<double>(sizes.data);
}
BENCHMARK_CAPTURE(hundred_against_one, physical_wa, physical_wa)
    ->Args({512, 16})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

double writes_per_second(const Sizes& sizes, std::size_t count) {
  const Folder folder;
  const Options options = sizes.options_for(count);
  std::vector<Db> stores;
  stores.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    stores.push_back(must(Db::open(folder.store(i), options)));
  Traffic traffic(stores, sizes.data);
  traffic.load();
  traffic.overwrite(sizes.data / 2);
  return traffic.overwrite(sizes.data / 2);
}
BENCHMARK_CAPTURE(hundred_against_one, writes_per_second, writes_per_second)
    ->Args({1024, 64})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

[[noreturn]] void follow(const std::filesystem::path& path, std::uint64_t keys) {
  Result<Db> db = Db::open(path, {.read_only = true});
  for (std::uint64_t turn = 1; db && db->get(Traffic::key_of(turn * 7919 % keys)); ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (turn % 5000 == 0 && !db->refresh()) break;
  }
  _exit(1);
}

// The reader looks a key up every millisecond, and refreshes every five seconds. Rounds with and
// without it take turns.
void writer_beside_reader(benchmark::State& state) {
  constexpr std::size_t kData = 256 * kMiB;
  while (state.KeepRunning()) {
    const Folder folder;
    Db store = must(Db::open(folder.store(0)));
    Traffic traffic({&store, 1}, kData);
    traffic.load();
    traffic.overwrite(2 * kData);
    double alone = 0;
    double beside = 0;
    for (int round = 0; round < 3; ++round) {
      alone += traffic.overwrite(2 * kData);
      const pid_t reader = fork();
      if (reader < 0) return state.SkipWithError("cannot fork");
      if (reader == 0) follow(folder.store(0), kData / kRecordSize);
      beside += traffic.overwrite(2 * kData);
      kill(reader, SIGKILL);
      int status = 0;
      waitpid(reader, &status, 0);
      if (!WIFSIGNALED(status)) return state.SkipWithError("the reader failed");
    }
    state.counters["alone"] = alone / 3;
    state.counters["ratio"] = beside / alone;
  }
}
BENCHMARK(writer_beside_reader)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace deltaleaf

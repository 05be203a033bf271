// How long a store takes to open after its process has died.
#include <benchmark/benchmark.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include "base/bytes.h"
#include "base/types.h"
#include "deltaleaf/db.h"

namespace deltaleaf {
namespace {

constexpr const char* kCrashedStore = "deltaleaf-microbench-crashed.dl";

[[noreturn]] void write_and_die(std::uint64_t puts) {
  constexpr std::uint64_t kRecords = 4'000'000;
  Result<Db> db = Db::open(kCrashedStore);
  Status status = db.status();
  const std::string value(120, 'v');
  for (std::uint64_t i = 0; status && i < puts; ++i) {
    const std::uint64_t key = internal::scatter(i) % kRecords;
    status = db->put(internal::bytes_of(key), value, {.sync = i + 1 == puts});
  }
  _exit(status ? 0 : 1);
}

// The argument is how many random puts came before, with default options.
void recovery(benchmark::State& state) {
  const pid_t child = fork();
  if (child == 0) write_and_die(static_cast<std::uint64_t>(state.range(0)));
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
    state.SkipWithError("the store could not be written");
  }
  Result<Db> db = Error(ErrorCode::closed, "not opened");
  while (state.KeepRunning()) db = Db::open(kCrashedStore);
  if (db) {
    state.counters["wal_mib"] = static_cast<double>(db->stats().space.wal) / internal::kMiB;
  } else {
    state.SkipWithError(db.error().message().c_str());
  }
  std::filesystem::remove(kCrashedStore);
}

BENCHMARK(recovery)->Arg(1'000'000)->Arg(8'000'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace deltaleaf

// A service that backs itself up and exports its stats while it writes. The deltaleaf tool cannot
// open a store that a writer holds, but it can open the backup.
//
// Usage: service [SECONDS]
// It keeps service-backup.dl, and service.prom for Prometheus's textfile collector.
#include <deltaleaf/db.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>

namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr auto kUpkeepInterval = std::chrono::milliseconds(400);

/// Stands in for the service's own work.
deltaleaf::Status serve(deltaleaf::Db& db, const std::atomic<bool>& stopping) {
  deltaleaf::Status status;
  for (std::uint64_t request = 0; status && !stopping; ++request) {
    const std::string session = "session:" + std::to_string(request * 7919 % 10'000);
    status = db.put(session, "request " + std::to_string(request), {.sync = false});
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return status;
}

/// Readers of `path` see the old file or the new one, and never a part of one.
deltaleaf::Status replace(const fs::path& path, const fs::path& fresh) {
  std::error_code error;
  fs::rename(fresh, path, error);
  if (!error) return {};
  return deltaleaf::Error(deltaleaf::ErrorCode::io, path.string() + ": " + error.message());
}

deltaleaf::Status back_up(const deltaleaf::Db& db, const fs::path& path) {
  const fs::path fresh = path.string() + ".new";
  std::error_code ignored;
  fs::remove(fresh, ignored);  // A crash may have left one.
  const deltaleaf::Status status = db.backup(fresh);
  return status ? replace(path, fresh) : status;
}

deltaleaf::Status export_stats(const deltaleaf::Stats& stats, const fs::path& path) {
  const fs::path fresh = path.string() + ".new";
  std::ofstream out(fresh);
  const auto metric = [&out](std::string_view name, std::uint64_t value) {
    out << "deltaleaf_" << name << ' ' << value << '\n';
  };
  metric("commits_total", stats.commits);
  metric("user_bytes_total", stats.user_bytes);
  metric(R"(written_bytes_total{kind="log"})", stats.written.log);
  metric(R"(written_bytes_total{kind="page"})", stats.written.page);
  metric(R"(written_bytes_total{kind="large_value"})", stats.written.large_value);
  metric(R"(written_bytes_total{kind="wal"})", stats.written.wal);
  metric(R"(written_bytes_total{kind="metadata"})", stats.written.metadata);
  metric("rebases_total", stats.rebases);
  metric("write_stalls_total", stats.write_stalls);
  metric("cache_hits_total", stats.cache_hits);
  metric("cache_misses_total", stats.cache_misses);
  metric("memory_used_bytes", stats.memory.used);
  metric("space_live_bytes", stats.space.live);
  metric("space_held_by_snapshots_bytes", stats.space.held_by_snapshots);
  metric("out_of_space", stats.out_of_space ? 1 : 0);
  out.close();
  if (!out) return deltaleaf::Error(deltaleaf::ErrorCode::io, "cannot write " + fresh.string());
  return replace(path, fresh);
}

deltaleaf::Status run(Clock::time_point end) {
  deltaleaf::Result<deltaleaf::Db> db = deltaleaf::Db::open("service.dl");
  if (!db) return db.status();

  std::atomic<bool> stopping = false;
  auto server = std::async(std::launch::async, [&] { return serve(*db, stopping); });
  deltaleaf::Status status;
  do {
    if (server.wait_for(kUpkeepInterval) == std::future_status::ready) break;
    status = back_up(*db, "service-backup.dl");
    if (status) status = export_stats(db->stats(), "service.prom");
    if (status) std::cout << "backed up after " << db->stats().commits << " commits" << std::endl;
  } while (status && Clock::now() < end);
  stopping = true;

  if (deltaleaf::Status served = server.get(); !served) return served;
  return status ? db->close() : status;
}

}  // namespace

int main(int argc, char** argv) {
  const std::chrono::seconds duration(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1);
  const deltaleaf::Status status = run(Clock::now() + duration);
  if (!status) std::cerr << status.error().message() << '\n';
  return status ? 0 : 1;
}
